package ibmi

import (
	"context"
	"database/sql/driver"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

var (
	tableSQL     = ccd.SQL(files, "sql/table.sql")
	journaledSQL = ccd.SQL(files, "sql/journaled.sql")
)

// Journaled gives a table's system name, as CL spells it, and whether it is in a
// journal that the profile may see. The name is empty if the catalog lacks the table.
func Journaled(ctx context.Context, src ccd.Source, o Object) (name string, is bool, err error) {
	var library string
	err = src.Query(ctx, tableSQL, naming(src.Library(o.Library), o.Name), func(row value.Image) error {
		library = strings.TrimRight(row[0].Text, " ")
		name = strings.TrimRight(row[1].Text, " ")
		return nil
	})
	if err != nil || name == "" {
		return "", false, err
	}
	err = src.Query(ctx, journaledSQL, naming(library, name), func(value.Image) error {
		is = true
		return nil
	})
	return library + "/" + name, is, err
}

// naming binds :library and :name.
func naming(library, name string) ccd.Args {
	return ccd.Args{Value: func(marker string, _ int) driver.Value {
		if marker == "library" {
			return library
		}
		return name
	}}
}
