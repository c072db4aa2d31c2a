package server

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/go-sql-driver/mysql"
)

// Grants are the privileges that docs/reference/privileges.md asks for, on the one database.
const Grants = "SELECT, INSERT, UPDATE, DELETE, CREATE, CREATE VIEW, TRIGGER, CREATE TEMPORARY TABLES"

// CreateAccount makes the account that ccdgen gets in a DSN's database: it has the database's name and
// only the Grants. The DSN must have every privilege, and the one returned is the account's.
func CreateAccount(ctx context.Context, dsn string) (string, error) {
	config, err := mysql.ParseDSN(dsn)
	if err != nil {
		return "", err
	}
	config.User = config.DBName
	config.Passwd = rand.Text()
	script := fmt.Sprintf("CREATE USER %[1]s IDENTIFIED BY '%[2]s'; GRANT %[3]s ON %[1]s.* TO %[1]s", config.DBName, config.Passwd, Grants)
	return config.FormatDSN(), RunScript(ctx, dsn, script)
}
