package main

import (
	"fmt"
	"slices"
	"strings"
)

const (
	valueColumns = `NAME VARCHAR(40) CCSID 1208, KANJI VARGRAPHIC(6) CCSID 1200, ZONED NUMERIC(31, 9), PACKED DECIMAL(9, 2), BIG BIGINT,
		BORN DATE, OPENS TIME, SEEN TIMESTAMP, RAW CHAR(2) FOR BIT DATA`
	applicationColumns = "ITEM CHAR(4) CCSID 37 NOT NULL, LINE DECIMAL(3, 0) NOT NULL, " + valueColumns
	applicationKey     = "PRIMARY KEY (ITEM, LINE)"
	photoColumn        = "PHOTO BLOB(70000)"
	sequenceColumn     = "AUD_SEQ BIGINT GENERATED ALWAYS AS IDENTITY (ORDER)"
	auditColumns       = "AUD_TS TIMESTAMP NOT NULL, AUD_ENTTYP CHAR(2) CCSID 37 NOT NULL, ITEM CHAR(4) CCSID 37, LINE DECIMAL(3, 0), " + valueColumns + ", " + photoColumn

	valueNames   = "ITEM, LINE, NAME, KANJI, ZONED, PACKED, BIG, BORN, OPENS, SEEN, RAW"
	valueMarkers = `CAST(? AS CHAR(4) CCSID 37), 1, CAST(? AS VARCHAR(40) CCSID 1208), CAST(? AS VARGRAPHIC(6) CCSID 1200), CAST(? AS DECIMAL(31, 9)),
		CAST(? AS DECIMAL(9, 2)), CAST(? AS BIGINT), CAST(? AS DATE), CAST(? AS TIME), CAST(? AS TIMESTAMP(6)), CAST(? AS CHAR(2) FOR BIT DATA)`
)

// traps are rows that the bare driver damages, and what MySQL must show of each.
var traps = []struct {
	item            string
	values          []any
	photo           any
	want, wantPhoto string
}{
	{"A#@$", []any{"😀😀😀😀😀😀 €ø'", "漢字", "-1234567890123456789012.123456789", "0.01", int64(9007199254740993),
		"2018-11-04", "23.59.59", "2018-11-04-00.00.00.000001", []byte{0, 0xC1}}, make([]byte, 65535),
		"😀😀😀😀😀😀 €ø'|漢字|-1234567890123456789012.123456789|0.01|9007199254740993|2018-11-04|23:59:59|2018-11-04 00:00:00.000001|00C1", "65535"},
	{"a", []any{"", "", "0", "-9999999.99", int64(-1), "0001-01-01", "00.00.00", "9999-12-31-23.59.59.999999", []byte{0x40, 0x40}}, []byte{},
		"||0.000000000|-9999999.99|-1|0001-01-01|00:00:00|9999-12-31 23:59:59.999999|4040", "0"},
	{"9", make([]any, 9), nil, strings.Repeat("NULL|", 8) + "NULL", "NULL"},
}

// items is an application table, and its mirror in MySQL.
type items struct {
	file
	target   string
	hasPhoto bool
	// capture stands in for a replication product, if the feed needs one.
	capture func(entryType, item string)
}

func (t *trial) items(target string, hasPhoto bool) items {
	columns := applicationColumns
	if hasPhoto {
		columns += ", " + photoColumn
	}
	return items{t.table(columns + ", " + applicationKey), target, hasPhoto, func(string, string) {}}
}

func (d *deployment) insertTraps(i items) {
	for _, trap := range traps {
		names, markers, values := valueNames, valueMarkers, slices.Concat([]any{trap.item}, trap.values)
		if i.hasPhoto {
			names, markers, values = names+", PHOTO", markers+", CAST(? AS BLOB(70000))", append(values, trap.photo)
		}
		d.do("INSERT INTO "+i.String()+" ("+names+") VALUES ("+markers+")", values...)
		i.capture("PT", trap.item)
	}
}

func (d *deployment) wantTraps(i items) {
	for _, trap := range traps {
		from := " FROM " + i.target + " WHERE item = ?"
		d.want(i.target, d.inMySQL("SELECT name, kanji, zoned, packed, big, born, opens, seen, HEX(raw)"+from, trap.item), trap.want)
		if i.hasPhoto {
			d.want(i.target+": the large object's length", d.inMySQL("SELECT LENGTH(photo)"+from, trap.item), trap.wantPhoto)
		}
	}
}

// moveKeys gives one row the key that another has just left, and deletes the third.
func (d *deployment) moveKeys(i items) {
	for _, move := range [][2]string{{"a", "b"}, {"A#@$", "a"}} {
		i.capture("UB", move[0])
		d.do("UPDATE "+i.String()+" SET ITEM = ?, BIG = 7 WHERE ITEM = ?", move[1], move[0])
		i.capture("UP", move[1])
	}
	i.capture("DL", "9")
	d.do("DELETE FROM "+i.String()+" WHERE ITEM = ?", "9")
}

// carry takes the traps to MySQL by the feed and again by a load, and then moves their keys.
func (d *deployment) carry(tables ...items) {
	each := func(step func(items)) {
		for _, i := range tables {
			step(i)
		}
	}
	d.check()
	// The first run loads the tables, which would hide a fault of the feed.
	d.app("run --once")
	each(d.insertTraps)
	d.replicate()
	each(d.wantTraps)

	each(func(i items) { d.inMySQL("DELETE FROM " + i.target) })
	d.app("load --restart")
	each(d.wantTraps)

	each(d.moveKeys)
	d.replicate()
	each(func(i items) {
		d.want(i.target, d.inMySQL("SELECT item, big, packed FROM "+i.target+" ORDER BY 1"), "a|7|0.01 b|7|-9999999.99")
	})
}

// audited writes each image to a change table, as IBM CDC would. All share one timestamp, the hardest case without a sequence.
func (t *trial) audited(target, columns string) (items, file) {
	i, changes := t.items(target, true), t.table(columns)
	i.capture = func(entryType, item string) {
		t.do("INSERT INTO "+changes.String()+" (AUD_TS, AUD_ENTTYP, "+valueNames+", PHOTO) SELECT CAST('2024-01-31-12.00.00.000000' AS TIMESTAMP(6)), '"+
			entryType+"', "+valueNames+", PHOTO FROM "+i.String()+" WHERE ITEM = ?", item)
	}
	return i, changes
}

func liveAuditFeed(t *trial) {
	numbered, numberedChanges := t.audited("by_sequence", sequenceColumn+", "+auditColumns+", PRIMARY KEY (AUD_SEQ)")
	timed, timedChanges := t.audited("by_timestamp", auditColumns)
	d := t.deploy(fmt.Sprintf("{kind: liveaudit, library: %q, timestamp: AUD_TS, entry_type: AUD_ENTTYP}", t.library),
		fmt.Sprintf("{name: %s, target: by_sequence, capture: {table: %s, sequence: AUD_SEQ}}, {name: %s, target: by_timestamp, capture: {table: %s}}",
			numbered.name, numberedChanges.name, timed.name, timedChanges.name),
		numbered.file, numberedChanges, timed.file, timedChanges)
	d.carry(numbered, timed)
}

func (j journal) capture() string {
	return fmt.Sprintf("{kind: journal, journal: {library: %q, name: %s}}", j.library, j.name)
}

func journalFeed(t *trial) {
	j := t.journal()
	// A large object would have each row read from the table, in place of its record image.
	i := t.items("items", false)
	t.startJournaling(i.file, j)
	d := t.deploy(j.capture(), "{name: "+i.name+", target: items}", i.file)
	d.carry(i)

	t.changeReceiver(j)
	t.begin().do("UPDATE "+i.String()+" SET BIG = 8", "SAVEPOINT P ON ROLLBACK RETAIN CURSORS", "DELETE FROM "+i.String(), "ROLLBACK TO SAVEPOINT P", "COMMIT")
	t.begin().do("UPDATE "+i.String()+" SET BIG = 9", "ROLLBACK")
	d.replicate()
	t.want("after a savepoint and a rollback", d.inMySQL("SELECT item, big FROM items ORDER BY 1"), "a|8 b|8")
}

func recordNumberFeed(t *trial) {
	j := t.journal()
	f := t.dds("", field{"CODE", "1A  ", "CCSID(37)"})
	t.startJournaling(f, j)
	d := t.deploy(j.capture(), "{name: "+f.name+", target: records, record_number: rrn}", f)
	d.check()
	d.app("run --once")
	const records = "SELECT rrn, code FROM records ORDER BY 1"
	t.do("INSERT INTO " + f.String() + " (CODE) VALUES ('A'), ('B'), ('B')")
	t.do("DELETE FROM " + f.String() + " WHERE CODE = 'A'")
	d.replicate()
	t.want("the records", d.inMySQL(records), "2|B 3|B")

	t.close()
	t.given(cl("RGZPFM FILE(%s)", f.path()))
	d.replicate()
	t.want("the records after RGZPFM", d.inMySQL(records), "1|B 2|B")
}
