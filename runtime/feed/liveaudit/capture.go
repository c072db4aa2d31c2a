// Package liveaudit reads and prunes the change tables that IBM CDC's LiveAudit writes.
//
// A change table is a queue. It is read from its head with no high-water mark,
// so a row that commits late is simply found later, and a prune names exactly
// the rows that were applied.
package liveaudit

import ccd "github.com/ccdgen/ccdgen/runtime"

// Capture is one change table. Generated code fills it in.
type Capture struct {
	Library, Table string
	// The audit columns. Sequence is empty if there is no identity column.
	Timestamp, EntryType, Sequence string
	// RecordNumber and Member are those for &CNTRRN and &MEMBER, if the table has such a column.
	RecordNumber, Member string
	// Codes gives IBM's entry type for each that the site translated.
	Codes []Code

	// With both forms, a site runs on the one that its table allows.
	BySequence  *BySequence
	ByTimestamp *ByTimestamp

	// Create is the table's DDL. Setup is what its administrator runs so that
	// it can be read well (index, identity column), and Undo takes that back.
	// ccdgen only ever prints them.
	Create, Setup, Undo *ccd.Statement
}

// Code is a translated entry type.
type Code struct {
	Site, IBM string
}

// BySequence holds the statements for a table with an identity column.
// Timestamps are selected and bound as text.
type BySequence struct {
	// Bound selects the highest sequence, or NULL, and the current timestamp.
	Bound *ccd.Statement
	// Extract selects the first :limit rows up to :bound, in order: sequence,
	// timestamp, entry type, image.
	Extract *ccd.Statement
	// Prune deletes a list of runs: the sequences from :first to :last whose
	// timestamp is from :earliest to :latest.
	Prune *ccd.Statement
}

// ByTimestamp holds the statements for a table without one.
//
// A row's tag is text that names it: its RRN and a slash, then its timestamp,
// entry type and key. An RRN alone is reused and renumbered.
type ByTimestamp struct {
	// Bound selects, of the first :limit RRNs above :after, the lowest, the
	// highest and how many they are; and then the current timestamp.
	Bound *ccd.Statement
	// Extract selects the rows with an RRN from :first to :last, sorted by part
	// (control record last), timestamp and RRN. Its columns are
	//
	//	0  1 for the control record, else 0
	//	1  timestamp (the control record: the highest)
	//	2  RRN       (the control record: the number of rows in the range)
	//	3  entry type
	//	4  tag
	//	5  the paired before image's entry type, or NULL
	//	6  its tag, or NULL
	//	   its key columns in key order, or NULLs
	//	   the image
	Extract *ccd.Statement
	// Count counts the whole table.
	Count *ccd.Statement
	// Prune deletes the rows with an RRN from :first to :last whose tag is in a list of :tag.
	Prune *ccd.Statement
}
