package masked

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

const noImage = ",,,,,,,,,,"

// image is customer as the fields of a record. Its agent is empty for NULL.
func image(id int, agent, vip string, card int) string {
	return fmt.Sprintf(`"%d",%s,"%s","Zebedee 1","411198765432100%d","70255501231","%d","86753.09","517A3770696E","whisper","078-05-1120"`, id, agent, vip, card, born)
}

func record(kind, before, after string) string {
	return `"2026-03-01 09:00:00","0","` + kind + `","APP",` + before + "," + after + "\n"
}

func insert(image string) string { return record("I", noImage, image) }

// folder is a shop whose site only sends files.
type folder struct {
	*shop
	files int
}

func newFolder(t *testing.T) *folder {
	f := &folder{shop: newShop(t, rig.MySQL(t), "files")}
	f.List("1", "store", "files:spool", "")
	f.Write("spool/.keep", "")
	f.App(0, "setup")
	f.App(0, "load --declare")
	return f
}

func (f *folder) send(records ...string) {
	f.files++
	f.Write(fmt.Sprintf("spool/CUST.D2026060.T0900000%02d.R%06d", f.files, len(records)), strings.Join(records, ""))
}

func TestARowOfAFileWaitsSealed(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.Settings += "on_bad_row: reject\n"
	f.send(insert(image(1, `"2"`, "Y", 1)), insert(image(3, "", "?", 3)))
	f.App(1, "run --once")
	f.Want("SELECT COUNT(*) FROM ccdgen_note WHERE note = 'waiting'", "1")
	f.Want("SELECT column_name FROM ccdgen_reject", "VIP")
	f.keepsSecrets()

	f.send(insert(image(2, "", "Y", 2)))
	f.App(0, "run --once")
	f.Want(masks, firstMasks(firstKey))
	f.App(0, "export --dir out")
	f.keepsSecrets()
}

// Of two equal rows, one lands on the other's key, and the batch ends as the other leaves.
func TestADeletedTwinIsKeptSealed(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	row := func(id int) string { return image(id, "", "Y", 1) }
	f.send(insert(row(1)), insert(row(2)))
	f.send(record("D", row(1), noImage), insert(row(2)), record("D", row(2), noImage))
	f.App(0, "run --once")
	f.Want("SELECT COUNT(*) > 0 FROM ccdgen_note WHERE source_key LIKE '%twin%'", "1")
	f.keepsSecrets()

	f.send(insert(row(3)))
	f.App(0, "run --once")
	f.Want("SELECT id, phone FROM customers ORDER BY id", "2 1231, 3 1231")
}

func TestChangesThatDifferOnlyUnderAMaskAreNoReplay(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	card := func(n int) string { return image(1, "", "Y", n) }
	f.send(insert(card(3)), record("U", card(3), card(2)))
	f.send(record("U", card(2), card(1)))
	f.App(0, "run --once")
	f.Want(masks, firstMasks(firstKey))

	f.send(record("U", card(2), card(1)))
	f.App(0, "run --once", "repeat applied ones")
	f.Want("SELECT COUNT(*) FROM cust_history", "3")
}

func TestAFileGoesOnUnderAnotherKey(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.Settings += "batch_rows: 1\n"
	f.send(insert(image(2, `"9"`, "Y", 2)), insert(image(3, "", "Y", 3)), insert(image(1, "", "?", 1)))
	f.App(1, "run --once", "VIP")

	f.useKey(secondKey)
	f.files--
	f.send(insert(image(2, `"9"`, "Y", 2)), insert(image(3, "", "Y", 3)), insert(image(1, "", "Y", 1)))
	f.send(insert(image(9, "", "Y", 9)))
	f.Start(t.Context(), "run --once").Wait()
	f.Want(masks, firstMasks(secondKey))
	f.Want("SELECT COUNT(*) FROM cust_history", "4")

	// What was sealed under the first key waits until it is sent again.
	f.Want("SELECT id FROM customers ORDER BY id", "1, 3, 9")
	f.App(1, "status", "waiting")
	f.send(insert(image(2, `"9"`, "N", 2)))
	f.App(0, "run --once")
	f.Want("SELECT id FROM customers ORDER BY id", "1, 2, 3, 9")
	f.App(0, "status", "not loaded")
	f.keepsSecrets()
}

// A digest that is the same under two keys is one from which anybody could guess a value.
func TestStoredDigestsDependOnTheKey(t *testing.T) {
	t.Parallel()
	const connectionKey = "0123456789abcdef0123456789abcdef"
	records := []string{insert(image(1, "", "Y", 1)), insert(image(2, "", "?", 2)), insert(image(3, `"9"`, "Y", 3))}
	digestsUnder := func(key string) map[string]string {
		f := newFolder(t)
		f.useKey(key)
		f.Settings += "on_bad_row: reject\n"
		f.send(records...)
		f.Start(t.Context(), "run --once").Wait()
		_, tail, _ := strings.Cut(f.dump(), `"Tail":"`)
		tail, _, _ = strings.Cut(tail, `"`)

		s := newShop(t, rig.MySQL(t), "files")
		s.useKey(key)
		s.Settings += "on_bad_row: reject\n" + rig.PushSettings
		s.Write("site.key", connectionKey)
		s.List("1", "store", "push:key_file=site.key", "")
		s.App(0, "setup")
		receiver := s.Receive()
		for _, want := range []string{"applied", "repeated"} {
			if reply := receiver.Push("1", connectionKey, "one", rig.Part{Table: "CUST", Records: strings.Join(records, "")}); reply.Result != want {
				t.Fatalf("the reply is %+v, and not %s", reply, want)
			}
		}
		receiver.Stop()
		s.Want(masks, firstMasks(key))
		s.keepsSecrets()
		return map[string]string{
			"a file's receipt": tail,
			"a reject":         f.InMySQL("SELECT HEX(digest) FROM ccdgen_reject"),
			"a request":        s.InMySQL("SELECT HEX(digest) FROM ccdgen_request"),
		}
	}
	second := digestsUnder(secondKey)
	for of, digest := range digestsUnder(firstKey) {
		if digest == second[of] {
			t.Errorf("the digest of %s is %q under both keys", of, digest)
		}
	}
}
