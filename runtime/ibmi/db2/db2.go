package db2

import "database/sql"

func init() { sql.Register("ccddb2", sqlDriver{}) }

// sqlDriver is the registered driver. Each build gives it its own methods.
type sqlDriver struct{}
