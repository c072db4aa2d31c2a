// Package config reads ccdgen.yaml, which says what is replicated.
package config

// Config is ccdgen.yaml. Paths are relative to the file's folder. After Load,
// defaults are filled in and IBM i names are in catalog form: upper case unless
// they were written in double quotes.
type Config struct {
	Version int `yaml:"version"`
	// Output is the folder of generated files. Default: ../generated.
	Output string `yaml:"output"`
	// Target is the DSN that introspect reads MySQL's catalog from. It may hold ${VARIABLES}.
	Target string  `yaml:"target"`
	Groups []Group `yaml:"groups"`

	// Dir is the folder of the file. The snapshots are Dir/<group>.json and Dir/mysql.json.
	Dir string `yaml:"-"`
	// OutputLine is where Output stands in ccdgen.yaml, or 0 if it is left out.
	OutputLine int `yaml:"-"`
}

// Group is a kind of site: machines that have the same tables.
type Group struct {
	Name    string `yaml:"name"`
	Library string `yaml:"library"`
	// Source is the sim:, db2: or sql: address that introspect reads. It may hold ${VARIABLES}.
	Source string `yaml:"source"`
	// DDL lists the files that introspect reads when there is no source.
	DDL []string `yaml:"ddl"`
	// Encoding is that of the files of DDL which are not UTF-8.
	Encoding string `yaml:"encoding"`
	// SiteColumn is absent for a group of one site.
	SiteColumn *SiteColumn `yaml:"site_column"`
	Capture    Capture     `yaml:"capture"`
	// Zone and Waive are as in Table, for each of Tables.
	Zone   string   `yaml:"zone"`
	Waive  []string `yaml:"waive"`
	Tables []Table  `yaml:"tables"`
}

// SiteColumn is the MySQL column that holds a site's id.
type SiteColumn struct {
	Name string `yaml:"name"`
	Type string `yaml:"type"` // default VARCHAR(32)
}

// Capture says where a table's changes are found. After Load, each table has a
// complete one of its own.
type Capture struct {
	Kind      string `yaml:"kind"`       // default liveaudit
	Library   string `yaml:"library"`    // default CCDLIB
	Table     string `yaml:"table"`      // default: the table's own name
	Timestamp string `yaml:"timestamp"`  // default AUD_TS
	EntryType string `yaml:"entry_type"` // default AUD_ENTTYP
	// Sequence is the identity column. It is empty for a timestamp-only table;
	// a table opts out of its group's with "none".
	Sequence string `yaml:"sequence"`
	// SequenceOptional lets sites that lack the column yet run on the timestamp alone.
	SequenceOptional bool `yaml:"sequence_optional"`
	// RecordNumber and Member are the audit columns for &CNTRRN and &MEMBER. Only
	// a table that is replicated by record number, or by member, needs them.
	RecordNumber string `yaml:"record_number"` // default AUD_RRN
	Member       string `yaml:"member"`        // default AUD_MEMBER
	// EntryTypes gives the IBM code (PT, UB, ...) for each code that the site translated.
	EntryTypes map[string]string `yaml:"entry_types"`

	// The settings of the other kinds.
	Trigger  Trigger  `yaml:"trigger"`
	Journal  Journal  `yaml:"journal"`
	SQLRep   SQLRep   `yaml:"sqlrep"`
	FlatFile FlatFile `yaml:"flatfile"`
}

// Table is one replicated table.
type Table struct {
	Name    string `yaml:"name"`
	Library string `yaml:"library"` // default: the group's
	// Target is the MySQL table. Default: the name in lower case. After Load, it is that of Shape.
	Target string `yaml:"target"`
	// Package names the Go package and the job.
	Package string `yaml:"package"`
	// Shapes are the forms that the table takes in MySQL. Default: mirror.
	Shapes []string `yaml:"shape"`
	// Shape is the one of them that leads: mirror, or else staging, or else history.
	Shape string `yaml:"-"`
	// Staging and History name the tables of those shapes. After Load, each has a
	// Target exactly if it is among Shapes.
	Staging Output `yaml:"staging"`
	History Output `yaml:"history"`

	Key []string `yaml:"key"`
	// RecordNumber, if set, is the MySQL column for the relative record number, which is then the key.
	RecordNumber string `yaml:"record_number"`
	// Members is [ALL], [FIRST], or the members that are replicated, whose names may end in *.
	Members []string `yaml:"members"`
	// MemberColumn is the MySQL column for the member. Default: member_name.
	MemberColumn string `yaml:"member_column"`

	Capture Capture `yaml:"capture"`
	// Columns is keyed by source column. A plain string is short for {target: name}.
	Columns map[string]Column `yaml:"columns"`
	Exclude []string          `yaml:"exclude"`
	// Filter is a condition on source columns. Rows that fail it are kept out of MySQL.
	Filter string `yaml:"filter"`
	// Constants gives fixed values to MySQL columns.
	Constants map[string]string `yaml:"constants"`
	// Derive gives MySQL columns the values of expressions over the source row.
	Derive   map[string]string `yaml:"derive"`
	Stamps   Stamps            `yaml:"stamps"`
	OnDelete *OnDelete         `yaml:"on_delete"`
	// Zone is the time zone of the source's timestamps, for those that go to a MySQL TIMESTAMP.
	Zone string `yaml:"zone"`
	// Scope is a MySQL condition. Rows that fail it are never touched.
	Scope string `yaml:"scope"`
	// HookVersion is any text. The user changes it when the table's hook changes what it writes.
	HookVersion string `yaml:"hook_version"`
	// Waive names refusals that the user accepts: "collation", "partial_keys" and "renumbering".
	Waive []string `yaml:"waive"`

	// Line is where the table stands in ccdgen.yaml.
	Line int `yaml:"-"`
}

// Output is the settings of one shape. A plain string is short for {target: name}.
type Output struct {
	Target string `yaml:"target"`
}

// Column is the mapping of one source column.
type Column struct {
	Target string `yaml:"target"`
	// CCSID overrides the catalog's, for text that is stored under the wrong one.
	CCSID int `yaml:"ccsid"`
	// Date is the layout of a legacy date: YYYYMMDD, CYYMMDD, YYMMDD, MMDDYY,
	// DDMMYY, MMDDYYYY, DDMMYYYY, YYYYDDD, CYYDDD or YYDDD.
	Date string `yaml:"date"`
	// Time is the layout of a legacy time: HHMMSS or HHMM.
	Time string `yaml:"time"`
	// Flag gives the texts for true and false, as in Y/N.
	Flag string `yaml:"flag"`
	// Blank says what a numeric field that holds blanks means: "zero" or "null".
	Blank string `yaml:"blank"`
	// Optional lets sites lack the column. It is NULL for them.
	Optional bool `yaml:"optional"`
	// Decimals is the number of implied decimal places.
	Decimals int `yaml:"decimals"`
	// Trim is the side on which blanks are dropped: "left", "right" or "both".
	Trim string `yaml:"trim"`
	// NullIf lists the values that stand for NULL. It is a pointer, so that a Column stays comparable.
	NullIf *[]string `yaml:"null_if"`
	// Zone overrides the table's.
	Zone   string  `yaml:"zone"`
	Lookup *Lookup `yaml:"lookup"`
	Mask   *Mask   `yaml:"mask"`
}
