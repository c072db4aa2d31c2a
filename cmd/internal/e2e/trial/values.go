package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/ddl"
	"github.com/ccdgen/ccdgen/generator/introspect"
)

func catalogOfTables(t *trial) {
	t.compareCatalog(t.table(applicationColumns + ", " + photoColumn + ", " + applicationKey))
	t.compareCatalog(t.table(sequenceColumn + ", K CHAR(4) CCSID 37, PRIMARY KEY (AUD_SEQ)"))
}

func catalogOfDDS(t *trial) {
	t.compareCatalog(t.dds("CODE", field{"CODE", "4A  ", "CCSID(37)"}, field{"PACKED", "5P 2", ""}, field{"ZONED", "3S 0", ""}))
}

func (t *trial) compareCatalog(f file) {
	tables, _, err := ddl.Read(f.library, t.save(f, t.folder()))
	t.endOn(err, fails, "reading "+f.source)
	_, err = t.connect(t.ctx)
	t.endOn(err, notTried, "a connection")
	live, err := introspect.Source(t.ctx, t.db, []introspect.Name{{Library: f.library, Table: f.name}})
	t.endOn(err, fails, "introspect")
	for _, difference := range introspect.DiffSource(&catalog.Source{Tables: tables}, live) {
		t.want("introspect differs from the source text", fmt.Sprint(difference), "")
	}
}

// save writes a file's source text into a folder.
func (t *trial) save(f file, folder string) (path string) {
	path = filepath.Join(folder, f.name+f.extension)
	t.endOn(os.WriteFile(path, []byte(f.source+"\n"), 0o600), notTried, "saving the source text")
	return path
}

// readAsText reads a decimal and a timestamp as the generated statements do, and takes any of the spellings that ccdgen takes.
func (t *trial) readAsText(f file) {
	got := t.read(`SELECT CAST(A.N AS CHAR(12)), CASE WHEN A.AT_TIME IS NULL THEN 'NULL' ELSE CAST(A.AT_TIME AS CHAR(32)) END,
		CASE WHEN A.CODE IS NULL THEN 'NULL' ELSE CAST(RTRIM(A.CODE) AS VARCHAR(8) CCSID 37) || '.' END FROM `+
		f.String()+" AS A WHERE A.CODE = CAST(? AS CHAR(4) CCSID 37)", "é[")
	got = strings.NewReplacer("-0.", "-.", "-0,", "-.", ",", ".").Replace(got)
	t.want("a decimal, a timestamp and text", got, "-.50|2024-01-31-23.59.59.000001|é[.")
}

func (t *trial) textSample() file {
	f := t.table("N DECIMAL(9, 2), AT_TIME TIMESTAMP, CODE CHAR(4) CCSID 37")
	t.given("INSERT INTO "+f.String()+" (N, AT_TIME, CODE) VALUES (CAST(? AS DECIMAL(9, 2)), CAST(? AS TIMESTAMP(6)), CAST(? AS CHAR(4) CCSID 37))",
		"-0.5", "2024-01-31-23.59.59.000001", "é[")
	return f
}

func numbersAsText(t *trial) { t.readAsText(t.textSample()) }

func jobCCSID65535(t *trial) {
	f := t.textSample()
	t.given(cl("CHGJOB CCSID(65535)"))
	t.readAsText(f)
}

func namesFollowJob(t *trial) {
	t.given(cl("CHGJOB CCSID(37)"))
	f := t.table("ITEM# INTEGER")
	for _, job := range []struct{ ccsid, name string }{{"277", "ITEMÆ"}, {"37", "ITEM#"}} {
		t.given(cl("CHGJOB CCSID(%s)", job.ccsid))
		t.do("INSERT INTO " + f.String() + " (" + job.name + ") VALUES (1)")
		t.want("the catalog's name in CCSID "+job.ccsid, t.read("SELECT CAST(COLUMN_NAME AS VARCHAR(384) CCSID 1208) FROM QSYS2.SYSCOLUMNS2"+f.inCatalog()), job.name)
	}
}

func nullWord(t *trial) {
	f := t.table("K INTEGER, NAME CHAR(3) CCSID 1025, NOTE CLOB(40000) CCSID 1208")
	t.given("INSERT INTO "+f.String()+" (K, NAME, NOTE) VALUES (1, CAST(? AS CHAR(3) CCSID 1025), CAST(? AS CLOB(40000) CCSID 1208))", "Жук", "漢")
	t.given("INSERT INTO " + f.String() + " (K) VALUES (2)")
	got := t.read(`SELECT CASE WHEN A.NAME IS NULL THEN 'NULL' ELSE CAST(RTRIM(A.NAME) AS VARCHAR(6) CCSID 1025) || '.' END,
		CASE WHEN A.NOTE IS NULL THEN 'NULL' ELSE CAST(A.NOTE AS CLOB(40000) CCSID 1208) || '.' END FROM ` + f.String() + " AS A ORDER BY A.K")
	t.want("the text", got, "Жук.|漢. NULL|NULL")
}

// The byte 4A is Ä in CCSID 273, and ¢ in the column's own.
func relabel(t *trial) {
	f := t.table("NAME CHAR(2) CCSID 37")
	t.given("INSERT INTO "+f.String()+" (NAME) VALUES (CAST(? AS CHAR(2) CCSID 37))", "¢A")
	got := t.read("SELECT CAST(CAST(CAST(A.NAME AS VARCHAR(2) FOR BIT DATA) AS VARCHAR(2) CCSID 273) AS VARCHAR(4) CCSID 273) || '.' FROM " + f.String() + " AS A")
	t.want("the text", got, "ÄA.")
}

func longSelectList(t *trial) {
	t.want("the values", t.read("SELECT CAST('A' AS CHAR(16333) CCSID 37), CAST('B' AS CHAR(16333) CCSID 37)"+dummy), "A|B")
}

// invalidRecords have a zoned key of one digit and a packed field of three: valid, blanks, binary zeros and x'FF'.
var invalidRecords = []string{"F1012F", "F24040", "F30000", "F4FFFF"}

func (t *trial) packedFile() file { return t.dds("K", field{"K", "1S 0", ""}, field{"N", "3P 0", ""}) }

func (t *trial) invalidFile() file {
	f := t.packedFile()
	t.endOn(t.writeBytes(f, invalidRecords...), notTried, "CPYF FMTOPT(*NOCHK)")
	return f
}

func invalidDecimal(t *trial) {
	got := t.read(`SELECT CASE WHEN LTRIM(TRANSLATE(HEX(A.N), 'SSSSSS', 'ABCDEF0123456789')) || '.' = 'S.'
		THEN CAST(A.N AS CHAR(5)) WHEN HEX(A.N) IS NULL THEN 'NULL' ELSE 'x' || HEX(A.N) END FROM ` + t.invalidFile().String() + " AS A ORDER BY A.K")
	t.want("the numbers", got, "12 x4040 x0000 xFFFF")
}

func invalidDate(t *trial) {
	f := t.dds("", field{"BORN", "L  ", ""})
	t.endOn(t.writeBytes(f, "F2F0F2F460F0F160F3F1"), notTried, "CPYF FMTOPT(*NOCHK) of a valid date")
	// The copy may fail, or only leave the record out.
	_ = t.writeBytes(f, strings.Repeat("40", 10))
	t.want("records, after one with a blank date", t.read("SELECT COUNT(*) FROM "+f.String()), "1")
}

func invalidKey(t *trial) {
	f := t.dds("N", field{"K", "1S 0", ""}, field{"N", "3P 0", ""})
	t.endOn(t.writeBytes(f, invalidRecords[:2]...), notTried, "CPYF FMTOPT(*NOCHK)")
	rows, err := t.query(t.ctx, "SELECT HEX(A.N) FROM "+f.String()+" AS A WHERE A.N > CAST(? AS DECIMAL(3, 0)) ORDER BY A.N", "0")
	t.observe("a walk over the keys 12 and blanks", rows, err)
}

func mappingError(t *trial) {
	rows, err := t.query(t.ctx, "SELECT CAST(A.N AS CHAR(5)) FROM "+t.invalidFile().String()+" AS A WHERE A.K = 2")
	t.observe("a packed field of blanks, cast to text", rows, err)
}
