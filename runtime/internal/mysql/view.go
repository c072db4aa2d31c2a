package mysql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	gomysql "github.com/go-sql-driver/mysql"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// CheckView fails if the shop's readers cannot read ccdgen_freshness. The view runs with the
// privileges of the account that made it, so that they need none on the control tables.
func (s *Store) CheckView(ctx context.Context) error {
	rows, err := s.db.QueryContext(ctx, "SELECT * FROM ccdgen_freshness LIMIT 1")
	if err == nil {
		return classify(rows.Close())
	}
	e, answered := errors.AsType[*gomysql.MySQLError](err)
	if !answered {
		return classify(err)
	}
	switch e.Number {
	case 1142, 1143:
		if strings.Contains(e.Message, "ccdgen_freshness") {
			// This account may not read the view, which says nothing of its readers.
			return nil
		}
		// The definer may not read a table behind it.
		return s.brokenView(ctx, e.Number)
	case 1146:
		return &ccd.Problem{Class: ccd.Schema, What: "the view ccdgen_freshness is missing", Remedy: "Run setup"}
	case 1449, 1356, accessDenied:
		return s.brokenView(ctx, e.Number)
	}
	return classify(err)
}

func (s *Store) brokenView(ctx context.Context, number uint16) error {
	var account string
	if err := eachRow(ctx, s.db, func(rows *sql.Rows) error { return rows.Scan(&account) }, "SELECT CURRENT_USER()"); err != nil {
		return err
	}
	at := strings.LastIndex(account, "@")
	user, host := account[:max(at, 0)], account[at+1:]
	return &ccd.Problem{
		Class: ccd.Schema,
		What:  fmt.Sprintf("the view ccdgen_freshness cannot be read: the account that made it is gone, or has lost its privileges (MySQL error %d)", number),
		Remedy: fmt.Sprintf("Run setup again, after an administrator has run: GRANT CREATE VIEW, DROP ON %s.ccdgen_freshness TO %s@%s",
			quote(s.database), quote(user), quote(host)),
	}
}
