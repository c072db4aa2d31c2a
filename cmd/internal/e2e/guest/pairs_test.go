package guest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

// newStamped gives a table whose change table has a timestamp only, and whose rows have a child each.
func newStamped(t *testing.T, rows int) *plain {
	t.Helper()
	p := newPlain(t, rig.MySQL(t), "tsnet")
	p.fill(rows)
	p.adopt(bothCascade)
	return p
}

// captured writes images, each as "UB 1 7": the entry type, K, and the microsecond of its timestamp. ID is K's last two digits.
func (p *plain) captured(images ...string) {
	p.T.Helper()
	for _, image := range images {
		var code string
		var k, at int
		_, err := fmt.Sscan(image, &code, &k, &at)
		p.Must(err)
		p.SQL(fmt.Sprintf("INSERT INTO CCDLIB.TSNET (K, SUB, ID, BIN, QTY, AUD_TS, AUD_ENTTYP) VALUES (%d, 'A', %d, %[2]d, 0, '2026-01-01-10.00.00.%06d', '%s')", k, k%100, at, code))
	}
}

func TestKeyChangesThatShareATimestampKeepTheirChildren(t *testing.T) {
	t.Parallel()
	p := newStamped(t, 6)
	p.arrives("UPDATE T SET K = K + 100 WHERE K < 6")
	p.childrenFollowed(6)

	// The only pair of its timestamp, with another change between its images.
	p.Must(p.Site.ScriptUncaptured(t.Context(), "UPDATE TSNET SET K = 106 WHERE K = 6; INSERT INTO TSNET VALUES (7, 'A', 7, 7, 0)", nil))
	p.captured("UB 6 1", "PT 7 1", "UP 106 1")
	p.arrives()
	p.childrenFollowed(6)
}

func TestAWrongGuessAtPairsLeavesMySQLEqual(t *testing.T) {
	t.Parallel()
	p := newStamped(t, 3)
	p.Must(p.Site.ScriptUncaptured(t.Context(), "UPDATE TSNET SET K = K + 100 WHERE K < 3", nil))
	p.captured("UB 1 1", "UP 3 1", "UB 2 1", "UP 101 1", "UB 3 1", "UP 102 1")
	p.arrives()
}

func TestAPairThatArrivesInTwoPartsKeepsItsChild(t *testing.T) {
	t.Parallel()
	p := newStamped(t, 2)
	p.Settings += "interval: 100ms\npair_wait: 1h\nlisten: 127.0.0.1:0\n"
	p.Must(p.Site.ScriptUncaptured(t.Context(), "UPDATE TSNET SET K = 101 WHERE K = 1", nil))
	p.captured("UB 1 1")
	p.change("UPDATE T SET QTY = 5 WHERE K = 2")
	run := p.Start(t.Context(), "run")
	p.Await("the change behind the lone image", func() bool { return p.InMySQL("SELECT k FROM tsnet WHERE qty = 5") == "2" })
	p.captured("UP 101 1")
	p.Await("the new key", func() bool { return p.InMySQL("SELECT k FROM tsnet ORDER BY k") == "2, 101" })
	run.Stop()
	p.childrenFollowed(2)
}

func TestAPairWhoseImagesLieApartKeepsItsChild(t *testing.T) {
	t.Parallel()
	for _, ends := range [][2]string{{"UB 1 9", "UP 101 9"}, {"UP 101 9", "UB 1 9"}} {
		p := newStamped(t, 4)
		p.Settings += "batch_rows: 3\npair_wait: 1h\n"
		p.Must(p.Site.ScriptUncaptured(t.Context(), "UPDATE TSNET SET K = K + 100", nil))
		p.captured(ends[0], "UB 2 2", "UP 102 2", "UB 3 3", "UP 103 3", "UB 4 4", "UP 104 4", ends[1])
		p.arrives()
		p.childrenFollowed(4)
	}
}

func TestImagesOfAnUpdateWithTwoTimestampsDoNotWait(t *testing.T) {
	t.Parallel()
	p := newStamped(t, 1)
	p.Settings += "pair_wait: 1h\n"
	p.Must(p.Site.ScriptUncaptured(t.Context(), "UPDATE TSNET SET QTY = 5", nil))
	p.captured("UB 1 1", "UP 1 2")
	p.arrives()
	p.childrenFollowed(1)
}

// Record numbers are used again, so a later change can lie before an earlier one.
func TestChangesOfOneRowKeepItsChildInAnyOrder(t *testing.T) {
	t.Parallel()
	// # stands for the row, whose key goes from 10# by 20# and 30# to 40#, where it is updated.
	changes := map[rune][]string{
		'a': {"UB 10# 1#", "UP 20# 1#"}, 'b': {"UB 20# 2#", "UP 30# 2#"}, 'c': {"UB 30# 3#", "UP 40# 3#"}, 'u': {"UB 40# 4#", "UP 40# 4#"},
	}
	orders := []string{"abuc", "acbu", "bacu", "bcau", "cabu", "cbau", "uabc", "ucba", "cuab"}
	for _, batch := range []int{2, 4} {
		t.Run(fmt.Sprint(batch), func(t *testing.T) {
			t.Parallel()
			p := newStamped(t, len(orders))
			p.arrives("UPDATE T SET K = K + 100")
			p.Settings += fmt.Sprintf("batch_rows: %d\n", batch)
			p.Must(p.Site.ScriptUncaptured(t.Context(), "UPDATE TSNET SET K = K + 300", nil))
			for i, order := range orders {
				for _, change := range order {
					for _, image := range changes[change] {
						p.captured(strings.ReplaceAll(image, "#", fmt.Sprint(i+1)))
					}
				}
			}
			p.arrives()
			p.childrenFollowed(len(orders))
		})
	}
}

func TestAKeyThatIsUsedAgainOutOfOrderKeepsBothChildren(t *testing.T) {
	t.Parallel()
	// Row 1 leaves its key, and row 2 passes through it.
	changes := map[rune][]string{
		'a': {"UB 1 1", "UP 101 1"}, 'b': {"UB 2 2", "UP 1 2"}, 'c': {"UB 1 3", "UP 102 3"}, 'u': {"UB 102 4", "UP 102 4"},
	}
	for order, batch := range map[string]int{"uabc": 2, "bcau": 4} {
		t.Run(order, func(t *testing.T) {
			t.Parallel()
			p := newStamped(t, 2)
			p.Settings += fmt.Sprintf("batch_rows: %d\n", batch)
			p.Must(p.Site.ScriptUncaptured(t.Context(), "UPDATE TSNET SET K = K + 100", nil))
			for _, change := range order {
				p.captured(changes[change]...)
			}
			p.arrives()
			p.childrenFollowed(2)
		})
	}
}

func TestABadKeyChangeThatTheNextCorrectsKeepsItsChild(t *testing.T) {
	t.Parallel()
	p := newStamped(t, 2)
	p.Settings += "batch_rows: 4\n"
	p.Must(p.Site.ScriptUncaptured(t.Context(), "UPDATE TSNET SET K = 201 WHERE K = 1", nil))
	p.captured("UB 1 1", "UP 101 1", "UB 101 2", "UP 201 2", "UB 2 3", "UP 2 3")
	p.SQL("UPDATE CCDLIB.TSNET SET BIN = NULL WHERE K = 101")
	p.arrives()
	p.childrenFollowed(2)
}
