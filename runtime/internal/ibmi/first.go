package ibmi

import (
	"cmp"
	"context"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

var firstMemberSQL = ccd.SQL(files, "sql/first_member.sql")

// FirstMembers names the member that SQL reads of each physical file.
// The name is empty for an SQL table, and for a file that is missing or has no member.
func FirstMembers(ctx context.Context, src ccd.Source, tables []ccd.SourceTable) ([]string, error) {
	names := make([]string, len(tables))
	err := askOfEach(ctx, src, firstMemberSQL, tables, func(table int, row value.Image) error {
		names[table] = cmp.Or(names[table], strings.TrimRight(row[0].Text, " "))
		return nil
	})
	return names, err
}
