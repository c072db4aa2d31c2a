package drawn

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
)

const pushKey = "the-key-of-this-site"

// record holds the lines of one statement's changes.
type record = rig.Part

// format plays CDC for DataStage: it turns what the last statement captured into records.
func (w *world) format(tx *site.Tx) (records []record) {
	at := time.Date(2026, 3, 1, 0, 0, w.commits, 0, time.UTC).Format(time.DateTime)
	transaction := 0
	if w.numbered {
		transaction = w.commits + 1
	}
	for _, t := range w.tables {
		rows, err := tx.Query("SELECT AUD_ENTTYP, " + list(w.columns()) + " FROM CCDLIB." + t.name + " ORDER BY AUD_SEQ")
		w.check(err)
		if len(rows) == 0 {
			continue
		}
		var text, before string
		for _, row := range rows {
			image := ""
			for _, cell := range row[1:] {
				image += ","
				if cell != site.Null {
					image += `"` + cell + `"`
				}
			}
			none := strings.Repeat(",", len(w.columns()))
			kind := map[string]string{"PT": "I", "PX": "I", "UB": "B", "UP": "A", "DL": "D"}[row[0]]
			switch {
			case w.multiple:
			case kind == "B":
				before = image
				continue
			case kind == "A":
				kind, image = "U", before+image
			case kind == "I":
				image = none + image
			default:
				image += none
			}
			text += fmt.Sprintf(`"%s","%d","%s","APP"%s`+"\n", at, transaction, kind, image)
		}
		records = append(records, record{Table: t.name, Records: text})
		_, err = tx.Exec("DELETE FROM CCDLIB." + t.name)
		w.check(err)
	}
	return records
}

// deliver hardens a file for each table, or posts a request.
func (w *world) deliver() {
	if len(w.unsent) == 0 && w.refused == nil {
		return
	}
	defer w.sourceChanged()
	if w.push {
		w.post()
		return
	}
	w.deliveries++
	for _, t := range w.tables {
		text := ""
		for _, r := range w.unsent {
			if r.Table == t.name {
				text += r.Records
			}
		}
		if text != "" {
			name := fmt.Sprintf("%s.D2026060.T000000%03d", t.name, w.deliveries)
			w.note("-- the file %s arrives", name)
			w.Write("spool/"+name, text)
		}
	}
	w.unsent = nil
}

// request is a push that has not had its 200.
type request struct {
	parts []record
	reply rig.Reply
}

// post repeats a request that was refused, and sends the next only once that is through.
func (w *world) post() {
	receiver := w.Receive()
	defer receiver.Stop()
	for w.refused != nil || len(w.unsent) > 0 {
		if w.refused == nil {
			w.deliveries++
			w.refused = &request{parts: w.unsent}
			w.unsent = nil
		}
		reply := receiver.Push(w.id, pushKey, fmt.Sprint(w.deliveries), w.refused.parts...)
		w.note("-- request %d: %+v", w.deliveries, reply)
		if reply.Status != http.StatusOK {
			w.refused.reply = reply
			return
		}
		w.refused = nil
	}
}

// namedLine finds where a job has stopped.
var namedLine = regexp.MustCompile(`(\w+\.D2026\S+), line (\d+)`)

// corrected gives a table's records with good values in place of the bad ones.
func (w *world) corrected(name, records string) string {
	t := w.tables[slices.IndexFunc(w.tables, func(t *table) bool { return t.name == name })]
	var pairs []string
	for _, s := range append([]slip{badDate, badFlag, badQty}, w.misfits(t)...) {
		pairs = append(pairs, `"`+strings.Trim(s.bad, "'")+`"`, `"`+strings.Trim(s.good, "'")+`"`)
	}
	return strings.NewReplacer(pairs...).Replace(records)
}

// correctLines corrects the bad values from the line that a job names onwards, or in
// the request that was refused, as the clerk does at the source.
func (w *world) correctLines() {
	w.correctRows()
	w.deliver()
	for _, j := range w.jobs {
		named := namedLine.FindStringSubmatch(j.Error)
		if named == nil {
			continue
		}
		number, err := strconv.Atoi(named[2])
		w.check(err)
		lines := strings.SplitAfter(rig.ReadFile(w.T, w.Path("spool", named[1])), "\n")
		name, _, _ := strings.Cut(named[1], ".")
		for i := number - 1; i < len(lines); i++ {
			lines[i] = w.corrected(name, lines[i])
		}
		w.Write("spool/"+named[1], strings.Join(lines, ""))
	}
	if w.refused != nil {
		for i, part := range w.refused.parts {
			w.refused.parts[i].Records = w.corrected(part.Table, part.Records)
		}
	}
	w.sourceChanged()
}
