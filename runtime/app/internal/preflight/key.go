package preflight

import (
	"context"
	"slices"
	"strconv"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/variant"
)

var columnsSQL = ccd.SQL(sqlFiles, "sql/columns.sql")

// path is an access path over all rows of a table: a constraint, an index, or a DDS key.
type path struct {
	unique bool
	// columns are SQL names. The catalog cuts a long list short, and then the rest are empty.
	columns []string
}

func (s *Site) paths(ctx context.Context, table string, o ibmi.Object) (paths []path, ok bool) {
	columns, ok := s.ask(ctx, table, o, "QSYS2.SYSCOLUMNS", columnsSQL)
	if !ok {
		return nil, false
	}
	rows, ok := s.ask(ctx, table, o, "QSYS2.SYSPARTITIONINDEXES", ibmi.Paths)
	for _, row := range rows {
		n, _ := strconv.Atoi(row[1]) // NULL is 0
		names := ibmi.PathColumns(row[2])
		p := path{unique: strings.HasPrefix(row[0], "UNIQUE"), columns: make([]string, max(n, len(names)))}
		for i, name := range names {
			if at := slices.IndexFunc(columns, func(c []string) bool { return c[0] == name || c[1] == name }); at >= 0 {
				p.columns[i] = columns[at][0]
			}
		}
		paths = append(paths, p)
	}
	return paths, ok
}

// key looks for a unique key within ours. Having none is only a warning, since
// ccdgen.yaml may name a key that the application alone keeps unique.
func (s *Site) key(ctx context.Context) {
	s.eachJob(func(j *job) {
		for _, t := range j.Tables {
			if t.Source.Has(ccd.RecordNumber) {
				continue
			}
			var key []string
			for _, at := range t.Source.KeyColumns() {
				key = append(key, t.Source.Columns[at].Name)
			}
			within := func(p path) bool {
				return p.unique && !slices.ContainsFunc(p.columns, func(name string) bool {
					return !slices.ContainsFunc(key, func(ours string) bool { return variant.Alike(ours, name) })
				})
			}
			o := objectOf(t.Source)
			if paths, ok := s.paths(ctx, t.Name, o); ok && !slices.ContainsFunc(paths, within) {
				s.add(Warning, t.Name, s.name(o)+" has no unique key on ("+strings.Join(key, ", ")+"), so two of its rows could become one in MySQL",
					"If the filter or the application keeps the replicated rows apart, nothing is needed: load and verify fail on two that share a key. "+
						"Otherwise, name a key that is unique in ccdgen.yaml")
			}
		}
	})
}
