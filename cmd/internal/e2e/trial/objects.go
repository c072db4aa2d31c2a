package main

import (
	"fmt"
	"strings"
)

// file is a table or a DDS file that a trial has made.
type file struct {
	library, name string
	// source is its SQL or its DDS, and extension that of a file which holds such text.
	source, extension string
}

// String gives the file's name in SQL.
func (f file) String() string { return f.library + "." + f.name }

// path gives the file's name in CL.
func (f file) path() string { return f.library + "/" + f.name }

// inCatalog is the condition for the file's rows in a view of QSYS2.
func (f file) inCatalog() string {
	return " WHERE TABLE_SCHEMA = " + literal(f.library) + " AND TABLE_NAME = " + literal(f.name)
}

func (t *trial) newFile() file { return file{library: t.library, name: t.fileName()} }

func (t *trial) table(columns string) file {
	f := t.newFile()
	f.source = "CREATE TABLE " + f.String() + " (" + columns + ")"
	f.extension = ".sql"
	t.create(f.source, "DROP TABLE "+f.String())
	return f
}

// pairs makes a table with the rows (1, 10), (2, 20) and (3, 30).
func (t *trial) pairs() file {
	f := t.table("K INTEGER NOT NULL, V INTEGER, PRIMARY KEY (K)")
	t.given("INSERT INTO " + f.String() + " (K, V) VALUES (1, 10), (2, 20), (3, 30)")
	return f
}

// double fills a table of the one column K with 2 to the given power rows, in which K counts from 1.
func (t *trial) double(f file, power int) (rows int) {
	t.given("INSERT INTO " + f.String() + " (K) VALUES (1)")
	for n := range power {
		t.given(fmt.Sprintf("INSERT INTO %s (K) SELECT K + %d FROM %[1]s ORDER BY 1", f, 1<<n))
	}
	return 1 << power
}

// field is a line of DDS. form is its length, type and decimal positions, as in "5P 2".
type field struct{ name, form, keywords string }

// dds compiles a physical file that may have many members. If key is not empty, it is the unique key.
func (t *trial) dds(key string, fields ...field) file {
	line := func(kind string, f field) string {
		return fmt.Sprintf("     A%10s%1s %-10s %8s%7s%s", "", kind, f.name, f.form, "", f.keywords)
	}
	lines := []string{line("R", field{name: "REC"})}
	for _, f := range fields {
		lines = append(lines, line("", f))
	}
	if key != "" {
		lines = append([]string{line("", field{keywords: "UNIQUE"})}, lines...)
		lines = append(lines, line("K", field{name: key}))
	}

	source := t.newFile()
	t.create(cl("CRTSRCPF FILE(%s) RCDLEN(92) MBR(%s)", source.path(), source.name), cl("DLTF FILE(%s)", source.path()))
	for i, text := range lines {
		t.given(fmt.Sprintf("INSERT INTO %s (SRCSEQ, SRCDAT, SRCDTA) VALUES (%d, 0, %s)", source, i+1, literal(text)))
	}
	f := t.newFile()
	f.source = strings.Join(lines, "\n")
	f.extension = ".pf"
	t.create(cl("CRTPF FILE(%s) SRCFILE(%s) SRCMBR(%s) MAXMBRS(*NOMAX) OPTION(*NOSRC *NOLIST)", f.path(), source.path(), source.name),
		cl("DLTF FILE(%s)", f.path()))
	return f
}

// writeBytes adds records to a DDS file as an RPG program can, unchecked. They are in hex, and of one length.
func (t *trial) writeBytes(f file, records ...string) error {
	raw := t.table(fmt.Sprintf("RAW CHAR(%d) FOR BIT DATA NOT NULL", len(records[0])/2))
	for _, record := range records {
		t.given("INSERT INTO " + raw.String() + " (RAW) VALUES (X'" + record + "')")
	}
	return t.exec(t.ctx, cl("CPYF FROMFILE(%s) TOFILE(%s) MBROPT(*ADD) FMTOPT(*NOCHK)", raw.path(), f.path()))
}

// journal is one that a trial has made, with receivers that stay until the trial ends.
type journal struct{ library, name string }

func (j journal) path() string { return j.library + "/" + j.name }

// receiver gives the name that CHGJRN JRNRCV(*GEN) gives to the nth.
func (j journal) receiver(n int) string { return fmt.Sprintf("%s%04d", j.name, n) }

// inCatalog is the condition for the journal's rows in a view of QSYS2.
func (j journal) inCatalog() string {
	return " WHERE JOURNAL_LIBRARY = " + literal(j.library) + " AND JOURNAL_NAME = " + literal(j.name)
}

// journal must come before the files that use it, so that they are removed first. options are further ones of CRTJRN.
func (t *trial) journal(options ...string) journal {
	j := journal{t.library, t.journalName()}
	first := j.library + "/" + j.receiver(1)
	t.create(cl("CRTJRNRCV JRNRCV(%s) AUT(*EXCLUDE)", first), cl("DLTJRNRCV JRNRCV(%s0*) DLTOPT(*IGNINQMSG)", j.path()))
	options = append(options, "MNGRCV(*USER) DLTRCV(*NO) AUT(*EXCLUDE)")
	t.create(cl("CRTJRN JRN(%s) JRNRCV(%s) %s", j.path(), first, strings.Join(options, " ")), cl("DLTJRN JRN(%s)", j.path()))
	return j
}

// changeReceiver lets the trial go on if it cannot, since IBM ships CHGJRN closed to the public.
func (t *trial) changeReceiver(j journal) (changed bool) {
	err := t.exec(t.ctx, cl("CHGJRN JRN(%s) JRNRCV(*GEN)", j.path()))
	if err != nil {
		t.note("Left out: a change of receiver\n%v", err)
	}
	return err == nil
}

func (t *trial) isJournaled(f file) bool {
	found, err := t.query(t.ctx, "SELECT OBJECT_NAME FROM QSYS2.JOURNALED_OBJECTS WHERE OBJECT_TYPE = '*FILE'"+
		" AND OBJECT_LIBRARY = "+literal(f.library)+" AND OBJECT_NAME = "+literal(f.name))
	return err == nil && found != ""
}

// startJournaling first takes a file out of any journal that its library has given it.
func (t *trial) startJournaling(f file, j journal) {
	// Starting and ending need the file to themselves.
	t.close()
	if t.isJournaled(f) {
		t.given(cl("ENDJRNPF FILE(%s)", f.path()))
	}
	t.given(cl("STRJRNPF FILE(%s) JRN(%s) IMAGES(*BOTH) OMTJRNE(*OPNCLO)", f.path(), j.path()))
}

// journaledPairs is pairs for a trial that needs transactions, but not a journal of its own.
func (t *trial) journaledPairs() file {
	if f := t.pairs(); t.isJournaled(f) {
		return f
	}
	f, _ := t.pairsIn()
	return f
}
