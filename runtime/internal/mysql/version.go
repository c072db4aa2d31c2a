package mysql

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	gomysql "github.com/go-sql-driver/mysql"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// refuseOld fails for a server without FOR UPDATE SKIP LOCKED. version is what VERSION() gives.
func refuseOld(version string) error {
	name, oldest := "MySQL", []int{8, 0}
	if strings.Contains(version, "MariaDB") {
		name, oldest = "MariaDB", []int{10, 6}
		// Some gateways repeat the prefix by which MariaDB greets old clients.
		version = strings.TrimPrefix(version, "5.5.5-")
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || slices.Compare([]int{major, minor}, oldest) >= 0 {
		return nil
	}
	number, _, _ := strings.Cut(version, "-")
	return &ccd.Problem{
		Class:  ccd.Schema,
		What:   fmt.Sprintf("the server is %s %s, and ccdgen needs MySQL 8.0 or MariaDB 10.6, or later", name, number),
		Remedy: "Upgrade the server",
	}
}

// Connect gives plain sessions, for reading the catalog, once the server has proved new enough.
func (l *Link) Connect(ctx context.Context) (*sql.DB, error) {
	db := sql.OpenDB(l.Connector(func(*gomysql.Config) {}))
	// A proxy may answer a bare SELECT VERSION() with a version of its own.
	var version, unused string
	err := db.QueryRowContext(ctx, "SELECT VERSION(), @@max_allowed_packet").Scan(&version, &unused)
	if err == nil {
		err = refuseOld(version)
	}
	if err != nil {
		_ = db.Close()
		p := ccd.AsProblem(classify(err))
		p.Remedy = strings.TrimSuffix(p.Remedy, keepsTrying)
		return nil, p
	}
	return db, nil
}
