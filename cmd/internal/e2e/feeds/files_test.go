package feeds

import (
	"os"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

const (
	first  = "STAFF.D2026060.T090000000"
	second = "STAFF.D2026060.T100000000"
	third  = "STAFF_D2026061_T010000000"
)

func TestExampleOfFlatFiles(t *testing.T) {
	blocks := rig.ExampleBlocks(t, "how-to/read-flat-files.md")
	s := newFilesShop(t, blocks["yaml"][1])
	s.contains(rig.ReadFile(t, filesProject.Config()), blocks["yaml"][0])
	s.Shell(blocks["sh"][0])
	for line := range strings.Lines(blocks["sh"][1]) {
		s.app(0, strings.TrimPrefix(line, "./app"))
	}
	s.staff(`1 'Ann "Annie" Lee'`, "2 NULL", "3 ''")
	_, err := os.Stat(s.spool("archive", first))
	rig.Must(t, err)
}

func TestValuesArriveExactly(t *testing.T) {
	s := newFilesShop(t, filesSite)
	s.put("ITEM.D2026060.T090000000.R000002", `"2026-03-01 09:00:00.5","7","I","APP","007   ","x","a,""b""`+"\n"+`c ","0E-8","2026-02-28","00ff"
"2026-03-01 09:00:00.5","7","I","APP","B",,"","-1.2E-7",,""
`)
	s.put("sales_D2026060_T090000000", `2026-03-01 09:00:00|0|I|APP|1|\N
2026-03-01 09:00:00|0|I|APP|2|x
2026-03-01 09:00:01|0|B|APP|2|x
2026-03-01 09:00:01|0|A|APP|3|"a|\"b\"\n"
2026-03-01 09:00:02|0|I|APP|4|
`)
	s.put("STAFF.@2026060.T090000000", `"2026-03`)
	s.app(0, "run --dry-run", "nothing was written")
	s.holds("id", "sale")
	s.app(0, "run --once")
	s.holds("CONCAT_WS('/', sku, QUOTE(note), rate, QUOTE(sold), HEX(tag))", "item",
		"007/'a,\"b\"\nc '/0.00000000/'2026-02-28'/00FF", "B/''/-0.00000012/NULL/")
	s.holds("CONCAT(id, ' ', QUOTE(memo))", "sale", "1 NULL", "3 'a|\"b\"\n'", "4 ''")

	s.put("ITEM.STOPPED", "")
	s.put("ITEM.D2026060.T090000001", `"2026-03-01 09:00:01","8","D","APP","B",,"","-1.2E-7",,""`+"\n")
	s.app(0, "run --dry-run", "delete")
	s.app(0, "run --once")
	s.holds("sku", "item", "007")
	s.app(0, "status", "ITEM.STOPPED says that capture stopped")
}

func TestACutFileStopsOnlyItsTable(t *testing.T) {
	s := newFilesShop(t, "batch_rows: 1\n"+filesSite)
	whole := hire(1, "Private1") + hire(2, "Private2") + hire(3, "Private3")
	s.put(first, whole[:len(whole)-4])
	s.put(second, hire(4, "Private4"))
	s.put("SALES.D2026060.T090000000", "2026-03-01 09:00:00|0|I|APP|1|x\n")
	s.app(1, "check", first+", line 3")
	s.app(1, "run --once", first+", line 3")
	s.app(1, "status", "stopped", first+", line 3")
	s.staff()
	s.holds("id", "sale", "1")

	s.put(first, whole)
	s.app(0, "run --once")
	s.holds("id", "staff", "1", "2", "3", "4")
}

func TestABadValueNamesItsLine(t *testing.T) {
	s := newFilesShop(t, filesSite)
	long := "Private" + strings.Repeat("x", 20)
	s.put(first, hire(1, "a")+hire(2, "b")+hire(3, long)+hire(4, "d")+hire(5, long)+hire(6, "f"))
	s.app(1, "run --once", first+", line 3", "NAME", "correct the line")
	s.app(1, "status", "applied up to its change 2")
	s.holds("id", "staff", "1", "2")

	s.app(1, "rejects skip --site S003 --table staff", first+", line 5")
	s.put(first, hire(1, "a")+hire(2, "b")+hire(3, long)+hire(4, "d")+hire(5, "e")+hire(6, "f"))
	s.app(0, "run --once")
	s.holds("id", "staff", "1", "2", "4", "5", "6")
	s.app(0, "rejects list", first+", line 3")
	s.app(1, "rejects retry", "no source to ask")
}

func TestALateFileStopsItsTable(t *testing.T) {
	s := newFilesShop(t, filesSite)
	s.put(second, hire(1, "new"))
	s.app(0, "run --once")
	s.put(first, hire(1, "old"))
	s.put(third, hire(2, "later"))
	s.app(1, "run --once", first, "late")
	s.staff("1 'new'")
	rig.Must(t, os.Remove(s.spool(first)))
	s.app(0, "run --once")
	s.staff("1 'new'", "2 'later'")
}

func TestARestoreIsMendedFromTheArchive(t *testing.T) {
	s := newFilesShop(t, filesSite)
	s.put(first, hire(1, "a"))
	s.app(0, "run --once")
	s.DB.Script(t, "CREATE TABLE backup AS SELECT * FROM ccdgen_progress")
	s.put(second, hire(2, "b"))
	s.app(0, "run --once")
	s.DB.Script(t, "DELETE FROM staff WHERE id = 2; DELETE FROM ccdgen_progress; INSERT INTO ccdgen_progress SELECT * FROM backup")

	s.put(third, hire(3, "c"))
	s.app(1, "run --once", second+" is archived")
	s.app(1, "status", "needs repair", "back from the archive")
	s.staff("1 'a'")
	rig.Must(t, os.Rename(s.spool("archive", second), s.spool(second)))
	s.app(0, "approve --site S003", "taken as repaired")
	s.app(0, "run --once")
	s.app(0, "status")
	s.staff("1 'a'", "2 'b'", "3 'c'")
}

func TestCommandsThatNeedASourceSaySo(t *testing.T) {
	s := newFilesShop(t, filesSite)
	s.put("OTHER.D2026060.T090000000", "")
	s.app(0, "check", "no table reads 1 file")
	s.put("STAFF.D2026060.T110000", "")
	s.app(0, "run --once", "STAFF.D2026060.T110000 is not named as a data file")
	s.app(0, "status", "STAFF.D2026060.T110000 is not named as a data file")
	s.app(0, "check", "no table reads 2 files")
	for _, command := range []string{"load", "verify", "verify --repair --site S003"} {
		s.app(1, command, "site S003", "no source to ask")
	}
	rig.Must(t, os.RemoveAll(s.spool()))
	s.app(1, "check", "its folder cannot be read")
}
