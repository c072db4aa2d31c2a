// Package shape applies changes to MySQL tables.
package shape

import (
	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Mirror keeps a MySQL table equal to its source. Generated code fills it in.
//
// In its statements, :site is the site's id, :Field a value of the row or key,
// and :old.Field a value of the key before a change. Every one of them that
// finds rows keeps to the site, the key's constants and the scope.
type Mirror[K, R comparable] struct {
	Codec Codec[K, R]
	// Hook, if not nil, changes each row before it is written or compared. It
	// must be pure and leave the key alone.
	Hook func(*R) error

	// SourceOrder picks the strategy. False is the net effect of each key, for as long as the table stays plain.
	SourceOrder bool
	// Scoped is true if some of the site's rows in the table are not ours.
	Scoped bool

	// Lookups are in an order in which each comes after those whose ids it needs.
	Lookups []Lookup
	// Keeps is true if Delete only marks rows. Held, Holders and Read then find those too, and Count and the Keys do not.
	Keeps bool
	// MarksLive is true if a row that the source has can look marked, since its own values are the mark.
	MarksLive bool
	// Spares is true if Count and the Keys leave out the rows that have the id of one of the shop's own in their key.
	Spares bool
	// Codes are what the lookups of replicated tables find its rows by.
	Codes []Code

	// Lock locks the rows at a list of keys, and selects them as IDs does, or else as Held. It passes over those that another session holds. An older generator wrote none.
	Lock *ccd.Statement
	// Upsert writes a list of rows. In source order it is given only rows that
	// the target holds, and is nil where it could not stand for an UPDATE.
	Upsert *ccd.Statement
	// IDs is nil unless Upsert needs each row's own id, as :id. It selects what Held does, and then that id.
	IDs *ccd.Statement
	// Load adds new rows faster than Upsert does, and Merge writes others so. Either may be nil.
	Load  *ccd.Statement
	Merge *ccd.Merge
	// Delete removes a list of keys.
	Delete *ccd.Statement

	// Rekey changes the keys of a list of rows, and nothing else. It may be nil.
	Rekey *ccd.Statement

	// The next nine are for source order and key changes. An older generator wrote none for a net effect.

	// Revive takes the mark off those of a list of keys that have it. It is nil if writing a row does that.
	Revive *ccd.Statement
	// Rewrite is Revive and Update in one, for a marked row. It is nil unless a unique key holds the mark.
	Rewrite *ccd.Statement
	// Held selects those of a list of keys that the target holds.
	Held *ccd.Statement
	// Insert adds a list of rows.
	Insert *ccd.Statement
	// Update writes one row, key included, over the row at the old key.
	Update *ccd.Statement
	// Rivals are the unique keys on which rows can collide.
	Rivals []Rival
	// Holders and Park are as in a Rival, for all such keys at once. An older generator wrote them in place of Rivals.
	Holders, Park *ccd.Statement
	// Unlink writes NULL for the ids by which the rows at a list of keys may be in a circle. It may be nil.
	Unlink *ccd.Statement

	// Parents and Children are the foreign keys from the table, and those to it from
	// replicated tables. Guards are the others to it. All are empty unless rows can wait for each other.
	Parents, Children, Guards []ForeignKey
	// Carries is true if a key change that has to wait must stay an UPDATE, for the sake of what hangs on the row.
	Carries bool
	// Lingers is true if a renumbered row is to stay beside its successor, with its
	// unique values parked, until the rows of other sites have left it.
	Lingers bool
	// UniqueAtSource is true if the source keeps every unique key too, so that no clash lasts.
	UniqueAtSource bool

	// Read selects the rows of a list of keys: what Codec.Scan reads, the id of each of Lookups,
	// with Keeps whether the row is marked, and then 1 if the constants hold their values and 0 if not.
	Read *ccd.Statement
	// KeysFirst selects the first :limit keys in MySQL's order, and KeysNext those after a key.
	// Here and in Held and Holders, the ids of the key's Lookups follow its cells.
	KeysFirst, KeysNext *ccd.Statement
	// Count counts the site's rows.
	Count *ccd.Statement
	// Finders are the other unique keys by which explain finds a row.
	Finders []Finder
}

// ForeignKey is this table's end of a foreign key.
type ForeignKey struct {
	Name string
	// Values holds a marker or a literal for each of its columns, or "" for one that we do not write.
	Values []string
	// Check selects :item, the place in a list, of each row that lacks its parent
	// or, at the other end, that has left children behind or has any.
	Check *ccd.Statement
}

// Codec is the generated, typed code of one table. "Mapped columns" are those
// of the table's Source.Columns that have a Target, in that order.
type Codec[K, R comparable] struct {
	// Keep is the row filter over a source image, or nil.
	Keep func(*value.Decoder) bool
	// Decode reads a source image, and DecodeKey the cells of a source key.
	Decode    func(*value.Decoder, *R)
	DecodeKey func(*value.Decoder) K
	// SourceKey is the inverse of DecodeKey, in text that Db2 for i can cast.
	SourceKey func(K) value.Image
	// KeyOf is the key of a row.
	KeyOf func(*R) K
	// Encode writes the mapped columns for MySQL, and EncodeKey the key's.
	Encode    func(*value.Encoder, *R)
	EncodeKey func(*value.Encoder, K)
	// Scan and ScanKey read what Encode and EncodeKey wrote back from MySQL's
	// text. They put no limit on lengths and digits.
	Scan    func(*value.Decoder, *R)
	ScanKey func(*value.Decoder) K
}
