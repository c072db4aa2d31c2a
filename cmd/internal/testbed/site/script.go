package site

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/sim/machine"
)

// Null is how a query's result shows NULL.
const Null = "NULL"

// Script runs Db2 statements that semicolons separate, with capture, and prints
// the rows of queries to out, which may be nil, as TSV. Outside BEGIN ... COMMIT each statement
// commits by itself. The first that fails stops the script, and the error names its line.
func (s *Site) Script(ctx context.Context, script string, out io.Writer) error {
	return s.script(ctx, script, out, false)
}

// ScriptUncaptured is Script without capture.
func (s *Site) ScriptUncaptured(ctx context.Context, script string, out io.Writer) error {
	return s.script(ctx, script, out, true)
}

func (s *Site) script(ctx context.Context, script string, out io.Writer, noCapture bool) (err error) {
	if s.job == "" {
		defer func() { err = errors.Join(err, s.emptyTemp()) }()
	}
	if out == nil {
		out = io.Discard
	}
	w := bufio.NewWriter(out)
	pieces := machine.Split(script)
	for len(pieces) > 0 {
		n := 1
		printed, err := s.printQuery(ctx, pieces[0].Text, w)
		if err == nil && !printed {
			n, err = s.runUnit(ctx, pieces, w, noCapture)
		}
		if err = errors.Join(err, w.Flush()); err != nil {
			return fmt.Errorf("line %d: %w", pieces[n-1].Line, err)
		}
		pieces = pieces[n:]
	}
	return nil
}

// emptyTemp ends the QTEMP of a script that names no job.
func (s *Site) emptyTemp() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.m.EmptyTemp()
}

var errLeftOpen = errors.New("the script ends in an open transaction, which was rolled back: add COMMIT, or name a job to keep it open")

// runUnit runs the first statement, and counts those that it ran. If that begins a transaction and no
// job is named, it runs the rest of that too, so that not even a killed script leaves locks behind.
func (s *Site) runUnit(ctx context.Context, pieces []machine.Piece, w io.Writer, noCapture bool) (n int, err error) {
	var leftOpen error
	err = s.Update(ctx, func(tx *Tx) error {
		tx.NoCapture = noCapture
		for _, piece := range pieces {
			n++
			printed, err := s.print(ctx, piece.Text, w)
			if err == nil && !printed {
				_, err = tx.Exec(piece.Text)
			}
			if err != nil || s.job != "" || s.m.Unit() == nil {
				return err
			}
		}
		leftOpen = errLeftOpen
		_, err := tx.Exec("ROLLBACK")
		return err
	})
	return max(n, 1), cmp.Or(err, leftOpen)
}

var tsvEscapes = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`, "\x00", `\0`)

// printQuery prints the statement's rows, if it is a query.
func (s *Site) printQuery(ctx context.Context, text string, w io.Writer) (printed bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.m.Sync(); err != nil {
		return false, err
	}
	s.m.SetJob(s.job)
	return s.print(ctx, text, w)
}

// print is printQuery for a caller that holds the session.
func (s *Site) print(ctx context.Context, text string, w io.Writer) (printed bool, err error) {
	if isQuery, err := s.m.IsQuery(text); !isQuery {
		return false, err
	}
	return true, s.each(ctx, text, nil, func(fields []string) error {
		for i, field := range fields {
			fields[i] = tsvEscapes.Replace(field)
		}
		_, err := fmt.Fprintln(w, strings.Join(fields, "\t"))
		return err
	})
}

func (s *Site) query(ctx context.Context, text string, args []any) (rows [][]string, err error) {
	err = s.each(ctx, text, args, func(fields []string) error {
		rows = append(rows, fields)
		return nil
	})
	return rows, err
}

// each passes a query's rows to f as text: CHAR without its padding, and bytes in hexadecimal.
func (s *Site) each(ctx context.Context, text string, args []any, f func([]string) error) (err error) {
	rows, err := s.m.Read(ctx, text, args)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for row := make([]machine.Value, len(rows.Columns())); ; {
		if err := rows.Next(row); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		fields := make([]string, len(row))
		for i, v := range row {
			switch v := v.(type) {
			case nil:
				fields[i] = Null
			case []byte:
				fields[i] = fmt.Sprintf("%X", v)
			default:
				if fields[i] = fmt.Sprint(v); rows.Fixed(i) {
					fields[i] = strings.TrimRight(fields[i], " ")
				}
			}
		}
		if err := f(fields); err != nil {
			return err
		}
	}
}
