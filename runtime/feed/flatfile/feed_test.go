package flatfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/feed/flatfile"
)

// rig drives a feed by hand. Its table has one column, and change n inserts n at second n.
type rig struct {
	t        *testing.T
	dir      string
	feed     ccd.Feed
	receipt  []byte
	files    int
	applied  []string
	warnings []*ccd.Problem
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, dir: t.TempDir()}
	r.restart()
	return r
}

func (r *rig) restart() {
	table := &ccd.Table{Source: ccd.SourceTable{Columns: []ccd.Column{{Name: "K", Key: 1}}}}
	r.feed = (&flatfile.Capture{Name: "T", Fields: []string{"K"}}).Open([]*ccd.Table{table}, nil)
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func change(second int, kind string, key int) string {
	return fmt.Sprintf(`"%s","0","%s","APP","%d"`+"\n", time.Unix(int64(second), 0).UTC().Format(time.DateTime), kind, key)
}

func inserts(from, to int) string {
	var text strings.Builder
	for n := from; n < to; n++ {
		text.WriteString(change(n, "I", n))
	}
	return text.String()
}

func (r *rig) write(file, text string) string {
	r.must(os.WriteFile(filepath.Join(r.dir, file), []byte(text), 0o600))
	return file
}

func (r *rig) harden(text string) string {
	r.files++
	return r.write(fmt.Sprintf("T.D2026001.T%09d", r.files), text)
}

// step is one mini-cycle. It calls between after the commit.
func (r *rig) step(rows int, between func()) (more bool, err error) {
	folder, err := flatfile.OpenFolder(r.dir)
	r.must(err)
	b, err := r.feed.Extract(r.t.Context(), folder, r.receipt, ccd.Limit{Rows: rows})
	if err != nil || b.Receipt == nil {
		return false, err
	}
	for _, e := range b.Entries {
		if r.applied = append(r.applied, slices.Concat(e.Before, e.After)[0].Text); e.Sequence != int64(len(r.applied)) {
			r.t.Fatalf("change %d has number %d", len(r.applied), e.Sequence)
		}
	}
	if r.receipt = b.Receipt; b.Warning != nil {
		r.warnings = append(r.warnings, b.Warning)
	}
	if between(); b.Prune {
		b, err = r.feed.Prune(r.t.Context(), folder, r.receipt, false)
		r.must(err)
		r.receipt = b.Receipt
	}
	return true, nil
}

func (r *rig) drain() error {
	for {
		if more, err := r.step(700, func() {}); !more {
			return err
		}
	}
}

// gives drains the folder, after which the changes below n must be applied, each once.
func (r *rig) gives(n int) {
	r.t.Helper()
	r.must(r.drain())
	for i, key := range r.applied {
		if key != fmt.Sprint(i) {
			r.t.Fatalf("change %d is %s", i, key)
		}
	}
	if len(r.applied) != n {
		r.t.Fatalf("%d changes are applied, want %d", len(r.applied), n)
	}
}

func (r *rig) stops(says string) {
	r.t.Helper()
	if err := r.drain(); err == nil || !strings.Contains(err.Error(), says) {
		r.t.Fatalf("got %v, want %q", err, says)
	}
}

func TestAReplayIsDropped(t *testing.T) {
	for name, files := range map[string][][2]int{
		"the last change":           {{0, 5}, {4, 8}},
		"the last file":             {{0, 5}, {0, 5}, {5, 8}},
		"across old files":          {{0, 3}, {3, 5}, {1, 8}},
		"across new files":          {{0, 6}, {1, 2}, {2, 4}, {4, 8}},
		"a replay of a replay":      {{0, 6}, {2, 4}, {1, 3}, {3, 8}},
		"the oldest of the tail":    {{0, 2500}, {1500, 1501}, {1501, 2600}},
		"from a file's start":       {{0, 10}, {10, 3000}, {10, 500}, {500, 2500}, {2500, 3100}},
		"from far back in one file": {{0, 3000}, {7, 3100}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			for _, f := range files {
				r.harden(inserts(f[0], f[1]))
				r.must(r.drain())
				r.restart()
			}
			r.gives(files[len(files)-1][1])
			if len(r.warnings) == 0 || slices.ContainsFunc(r.warnings, func(p *ccd.Problem) bool { return p.Class != ccd.Notice }) {
				t.Errorf("warnings: %v", r.warnings)
			}
			if len(r.receipt) > 12<<10 {
				t.Errorf("the receipt has %d bytes", len(r.receipt))
			}
		})
	}
}

func TestANewChangeThatLooksOldIsNotLostUnawares(t *testing.T) {
	r := newRig(t)
	r.harden(change(1, "I", 7) + change(1, "D", 7))
	r.harden(change(1, "I", 7))
	if r.must(r.drain()); len(r.applied) != 3 {
		t.Errorf("within one second, %d of 3 changes are applied", len(r.applied))
	}
	// The clock goes back.
	r.harden(change(2, "I", 8) + change(3, "D", 8))
	r.harden(change(2, "I", 8))
	r.harden(change(4, "I", 9))
	if r.must(r.drain()); r.warnings[len(r.warnings)-1].Class != ccd.Alert {
		t.Errorf("warnings: %v", r.warnings)
	}
}

func TestAFileThatComesAgainIsArchivedBesideTheFirst(t *testing.T) {
	r := newRig(t)
	older, last := r.harden(inserts(0, 2)), r.harden(inserts(2, 4))
	r.gives(4)
	r.write(older, inserts(0, 2))
	r.write(last, strings.ReplaceAll(inserts(2, 4), "\n", "\r\n"))
	r.gives(4)
	kept, err := os.ReadFile(filepath.Join(r.dir, "archive", last))
	r.must(err)
	if archived, _ := filepath.Glob(filepath.Join(r.dir, "archive", "*")); len(archived) != 4 || string(kept) != inserts(2, 4) {
		t.Errorf("the archive holds %q", archived)
	}
	r.write(last, inserts(5, 9))
	r.stops("does not start with the 2 changes")
}

func TestAFileThatGrowsLosesNothing(t *testing.T) {
	r := newRig(t)
	file := r.harden(inserts(0, 2))
	_, err := r.step(10, func() { r.write(file, inserts(0, 4)) })
	r.must(err)
	r.gives(4)
	archived := r.write(filepath.Join("archive", file), inserts(0, 6))
	r.stops("has grown")
	r.must(os.Rename(filepath.Join(r.dir, archived), filepath.Join(r.dir, file)))
	r.gives(6)
}

func TestAHalfAppliedFileMustStay(t *testing.T) {
	r := newRig(t)
	file := r.harden(inserts(0, 4))
	r.harden(inserts(4, 5))
	_, err := r.step(2, func() {})
	r.must(err)
	r.write(file, inserts(1, 4))
	r.stops("does not start with the 2 changes")
	r.must(os.Remove(filepath.Join(r.dir, file)))
	r.stops("has gone")
	r.write(file, inserts(0, 4))
	r.gives(5)
}

func TestARestoreToTheMiddleOfAFileNamesThatFile(t *testing.T) {
	for _, total := range []int{4, 6} {
		r := newRig(t)
		files := []string{r.harden(inserts(0, 4))}
		if total > 4 {
			files = append(files, r.harden(inserts(4, total)))
		}
		_, err := r.step(2, func() {})
		r.must(err)
		backup := r.receipt
		r.gives(total)

		r.receipt = backup
		r.applied = r.applied[:2]
		for _, file := range files {
			r.stops(file + " is archived")
			r.must(os.Rename(filepath.Join(r.dir, "archive", file), filepath.Join(r.dir, file)))
		}
		r.gives(total)
	}
}

func TestAFileThatMayNotBeWholeHoldsUpLaterOnes(t *testing.T) {
	for _, c := range []struct{ suffix, text, says string }{
		{".R000003", inserts(0, 2), "line 3: the file ends after 2 records, and its name says 3"},
		{"", "", "there is no record"},
		{".part", inserts(0, 2), "more in its name"},
	} {
		r := newRig(t)
		r.write("T.D2026001.T000000000"+c.suffix, c.text)
		r.harden(inserts(2, 3))
		if r.stops(c.says); len(r.applied) > 0 {
			t.Errorf("%s: %d changes are applied", c.says, len(r.applied))
		}
	}
}

func TestALateFileWithASuffixIsNotPassedOver(t *testing.T) {
	r := newRig(t)
	older, last := r.harden(inserts(0, 1)), r.harden(inserts(1, 2))
	r.gives(2)
	r.write(older+"~", inserts(0, 1))
	r.write(last+".bak", inserts(1, 2))
	r.gives(2)
	r.write("T.D2026001.T000000000.txt", inserts(7, 8))
	r.stops("more in its name")
}

func TestAFileThatIsNeverReadIsNamedOnce(t *testing.T) {
	for file, warnings := range map[string]int{
		"T.D2026001.T110000": 1, "T_D2026001_T110000": 1, "LIB.T.D2026001.T110000000": 1,
		"T.@2026001.T110000": 0, ".T.D2026001.T110000000": 0, "T_2.D2026001.T110000000": 0, "T_2.STOPPED": 0, "T.STOPPED": 0,
	} {
		r := newRig(t)
		r.write(file, inserts(0, 1))
		if r.gives(0); len(r.warnings) != warnings || warnings > 0 && !strings.Contains(r.warnings[0].What, file) {
			t.Errorf("%s: warnings %v", file, r.warnings)
		}
	}
}

func TestAnEmptyReceiptBesideAFullArchive(t *testing.T) {
	r := newRig(t)
	file := r.harden(inserts(0, 2))
	r.gives(2)
	r.receipt, r.applied = nil, nil
	r.harden(inserts(2, 3))
	r.stops("MySQL has had none")
	r.restart()
	r.stops("MySQL has had none")
	r.must(os.Rename(filepath.Join(r.dir, "archive", file), filepath.Join(r.dir, file)))
	r.gives(3)
}
