package hazards

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/generator"
	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/generator/introspect"
)

// command runs one command of the package comment.
func (w *world) command(word string, c call) (err error) {
	switch word {
	case "sql":
		if query, want, is := cutExpectation(c.text); is {
			rows, err := c.site.Query(w.ctx, query)
			return errors.Join(err, sameRows(rows, want))
		}
		return c.site.Script(w.ctx, c.text, nil)
	case "job":
		name, script := cutWord(c.text)
		return c.site.Job(name).Script(w.ctx, script, nil)
	case "cl":
		return c.site.Command(w.ctx, c.text)
	case "quiet":
		return c.site.ScriptUncaptured(w.ctx, c.text, nil)
	case "seed":
		return errors.Join(c.site.Script(w.ctx, c.text, nil), w.do("sync", "1"))
	case "fill":
		return w.fill(c)
	case "changes":
		return w.changes(c)
	case "scramble":
		return w.scramble(c)
	case "clock":
		at, err := time.Parse(time.DateTime, c.text)
		return errors.Join(err, c.site.FreezeClock(w.ctx, at))
	case "refresh":
		return c.site.Refresh(w.ctx, c.text)
	case "reorganize":
		return c.site.Reorganize(w.ctx, c.text)
	case "fault":
		return w.fault(c)
	case "address":
		id, options, _ := strings.Cut(c.text, "?")
		c.site.address = withOptions("sim:"+filepath.Join(w.dir, id+".db"), options)
	case "libraries":
		c.site.libraries = c.text

	case "mysql":
		return w.mysql(c.text)
	case "session":
		if w.session == nil {
			w.session, err = w.db.Conn(w.ctx)
		}
		if err == nil {
			_, err = w.session.ExecContext(w.ctx, c.text)
		}
	case "backup":
		w.backup, err = w.db.dump()
	case "restore":
		return w.mysql(w.backup)
	case "set":
		key, value, _ := strings.Cut(c.text, ": ")
		w.settings[key] = value
	case "dsn":
		w.dsnOptions = c.text
	case "sync":
		return w.do(c.want+" app run --once "+c.text, "1")
	case "app", "start":
		p, err := w.start(c.text)
		if err != nil {
			return err
		}
		if word == "app" {
			return p.wait(c.want)
		}
		w.background = append(w.background, p)
	case "wait", "stop":
		for _, p := range w.background {
			if word == "stop" {
				p.stop()
			}
			err = errors.Join(err, p.wait(c.want))
		}
		w.background = nil
	case "generate":
		return w.generate(c)
	case "remedy":
		return w.mysql(regexp.MustCompile(`ALTER TABLE .*`).FindString(w.output(false)))

	case "before", "after":
		return w.arm(word, c)
	case "await":
		return rig.Poll(w.ctx, w.unsprung)
	case "release":
		w.release()
	case "calm":
		w.calm()
	default:
		return w.check(word, c)
	}
	return err
}

var definition = regexp.MustCompile(`\b(ALTER|CREATE|DROP|RENAME) `)

func (w *world) mysql(text string) error {
	query, want, is := cutExpectation(text)
	if !is {
		if definition.MatchString(text) {
			w.altered = true
		}
		_, err := w.db.ExecContext(w.ctx, text)
		return err
	}
	rows, err := w.db.Cells(query)
	texts := make([][]string, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			if !cell.Valid {
				cell.String = site.Null
			}
			texts[i] = append(texts[i], cell.String)
		}
	}
	return errors.Join(err, sameRows(texts, want))
}

func (w *world) fill(c call) error {
	word, text := cutWord(c.text)
	n, err := strconv.Atoi(word)
	return errors.Join(err, c.site.Update(w.ctx, func(tx *site.Tx) (err error) {
		for i := 1; i <= n && err == nil; i++ {
			_, err = tx.Exec(text, slices.Repeat([]any{i}, strings.Count(text, "?"))...)
		}
		return err
	}))
}

// first gives the first table of the case, and its columns.
func (w *world) first() (config.Table, []string) {
	tables := w.fixture.config.Groups[0].Tables
	t := tables[slices.IndexFunc(tables, func(t config.Table) bool { return t.Name == w.scenario.tables[0] })]
	var columns []string
	for _, c := range w.fixture.source.Table(t.Library, t.Name).Columns {
		columns = append(columns, c.Name)
	}
	return t, columns
}

var changeRow = regexp.MustCompile(`^(\w*)\((.*)\)(?:#(\d+))?(?:@(\d+))?$`)

func (w *world) changes(c call) error {
	table, columns := w.first()
	capture := table.Capture
	return c.site.Update(w.ctx, func(tx *site.Tx) error {
		now, err := tx.Query("SELECT CAST(CURRENT TIMESTAMP AS CHAR(26)) FROM SYSIBM.SYSDUMMY1")
		if err != nil {
			return err
		}
		for word := range strings.FieldsSeq(c.text) {
			m := changeRow.FindStringSubmatch(word)
			if m == nil {
				return fmt.Errorf("%s is no change row", word)
			}
			names, values := []string{capture.Timestamp, capture.EntryType}, []string{"'" + now[0][0] + "'", "'" + m[1] + "'"}
			if m[2] != "" {
				image := strings.Split(m[2], ",")
				names, values = append(names, columns[:len(image)]...), append(values, image...)
			}
			if m[3] != "" && capture.Sequence != "" {
				names, values = append(names, capture.Sequence), append(values, m[3])
			}
			insert := fmt.Sprintf("INSERT INTO %s.%s (%s) VALUES (%s)", capture.Library, capture.Table, strings.Join(names, ", "), strings.Join(values, ", "))
			if rrn, _ := strconv.ParseInt(m[4], 10, 64); rrn > 0 {
				err = tx.InsertAt([]int64{rrn}, insert)
			} else {
				_, err = tx.Exec(insert)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *world) scramble(c call) error {
	seed, err := strconv.ParseUint(c.text, 10, 64)
	table, _ := w.first()
	queue := table.Capture.Library + "." + table.Capture.Table
	return errors.Join(err, c.site.Update(w.ctx, func(tx *site.Tx) error {
		rows, err := tx.Query("SELECT * FROM " + queue)
		if err == nil {
			_, err = tx.Exec("DELETE FROM " + queue + " WHERE 1 = 1")
		}
		for i, place := range rand.New(rand.NewPCG(seed, 0)).Perm(len(rows)) {
			values := strings.ReplaceAll("'"+strings.Join(rows[i], "', '")+"'", "'"+site.Null+"'", "NULL")
			err = errors.Join(err, tx.InsertAt([]int64{int64(place) + 1}, "INSERT INTO "+queue+" VALUES ("+values+")"))
		}
		return err
	}))
}

func (w *world) fault(c call) error {
	word, password := cutWord(c.text)
	faults, known := map[string]site.Faults{
		"none": {}, "hung": {Hung: true}, "down": {Down: true}, "half-delete": {HalfDelete: 1}, "password": {Password: password},
	}[word]
	if !known {
		return errors.New("there is no such fault")
	}
	return c.site.SetFaults(w.ctx, faults)
}

func (w *world) generate(c call) error {
	cfg := w.fixture.configOf(w.scenario.tables)
	var names []string
	for _, t := range cfg.Groups[0].Tables {
		names = append(names, t.Target)
	}
	target, err := introspect.Target(w.ctx, w.db.DB, names)
	if err != nil {
		return err
	}
	cfg.Output, err = filepath.Abs(filepath.Join(cfg.Dir, cfg.Output))
	cfg.Dir = w.dir
	err = errors.Join(err,
		os.WriteFile(filepath.Join(w.dir, "mysql.json"), target.Encode(), 0o600),
		os.WriteFile(filepath.Join(w.dir, cfg.Groups[0].Name+".json"), w.fixture.source.Encode(), 0o600))
	if err != nil {
		return err
	}
	p := &process{world: w, done: make(chan struct{})}
	close(p.done)
	w.processes = append(w.processes, p)
	out, err := generator.Generate(cfg)
	if err == nil {
		_, err = fmt.Fprintln(p, strings.Join(out.Warnings, "\n"))
	}
	if _, refused := errors.AsType[generator.Refusals](err); refused {
		p.status = 1
		_, err = fmt.Fprintln(p, err)
	}
	return errors.Join(err, p.wait(c.want))
}
