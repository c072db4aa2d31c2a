package sources

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/ibmi"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// otherDriver is the simulator's with another's habits. Its DSN is HABIT|FILE. Its errors
// have no methods and repeat the DSN, and it has only the oldest of database/sql's interfaces.
type otherDriver struct{}

type otherError struct{ state, text string }

func (e otherError) Error() string { return e.text }

func init() {
	sql.Register("other", otherDriver{})
	sql.Register("untold", otherDriver{})
	ibmi.RegisterSQLState("other", func(err error) (string, int) {
		e, _ := errors.AsType[otherError](err)
		return e.state, 0
	})
	ibmi.RegisterSQLState("mysql", func(err error) (string, int) {
		if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
			return string(e.SQLState[:]), 0
		}
		return "", 0
	})
}

// habits says what each does to a value.
var habits = map[string]func(driver.Value) driver.Value{
	"bytes": func(v driver.Value) driver.Value {
		if _, isBytes := v.([]byte); isBytes || v == nil {
			return v
		}
		return fmt.Append(nil, v)
	},
	"nulls": ofText(func(text string) (driver.Value, bool) { return nil, strings.HasPrefix(text, "1666") }),
	"floats": ofText(func(text string) (driver.Value, bool) {
		f, err := strconv.ParseFloat(text, 64)
		return f, err == nil && f > 1e18
	}),
	"times": ofText(func(text string) (driver.Value, bool) {
		t, err := time.Parse(time.DateOnly, text)
		return t, err == nil
	}),
}

func ofText(change func(string) (driver.Value, bool)) func(driver.Value) driver.Value {
	return func(v driver.Value) driver.Value {
		text, _ := v.(string)
		if changed, ok := change(strings.TrimSpace(text)); ok {
			return changed
		}
		return v
	}
}

type otherConn struct {
	driver.Conn
	dsn   string
	habit func(driver.Value) driver.Value
}

func (otherDriver) Open(dsn string) (driver.Conn, error) {
	habit, file, _ := strings.Cut(dsn, "|")
	db, err := sql.Open("ccdsim", file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = db.Close() }()
	c := &otherConn{dsn: dsn, habit: habits[habit]}
	c.Conn, err = db.Driver().Open(file)
	return c, c.failed(err)
}

func (c *otherConn) failed(err error) error {
	var stated interface{ SQLState() string }
	if errors.As(err, &stated) {
		return otherError{stated.SQLState(), err.Error() + " at " + c.dsn}
	}
	return err
}

func (c *otherConn) Prepare(text string) (driver.Stmt, error) { return otherStatement{c, text}, nil }

type otherStatement struct {
	*otherConn
	text string
}

func (otherStatement) Close() error  { return nil }
func (otherStatement) NumInput() int { return -1 }

func named(args []driver.Value) (all []driver.NamedValue) {
	for _, arg := range args {
		all = append(all, driver.NamedValue{Value: arg})
	}
	return all
}

func (s otherStatement) Exec(args []driver.Value) (driver.Result, error) {
	result, err := s.Conn.(driver.ExecerContext).ExecContext(context.Background(), s.text, named(args))
	return result, s.failed(err)
}

func (s otherStatement) Query(args []driver.Value) (driver.Rows, error) {
	rows, err := s.Conn.(driver.QueryerContext).QueryContext(context.Background(), s.text, named(args))
	return otherRows{rows, s.otherConn}, s.failed(err)
}

type otherRows struct {
	driver.Rows
	conn *otherConn
}

func (r otherRows) Next(row []driver.Value) error {
	err := r.Rows.Next(row)
	for i, v := range row {
		row[i] = r.conn.habit(v)
	}
	return r.conn.failed(err)
}

func TestTheSimulatorAsASQLSource(t *testing.T) {
	t.Parallel()
	s := newStore(t, "identity")
	s.Must(s.Site.SetFaults(t.Context(), site.Faults{Password: "a&b c"}))
	s.Write("password", "a&b c\n")
	s.Write("stores.csv", "id\n1\n")
	s.Entries = nil
	s.Settings += `site_lists: [{file: stores.csv, group: store, source: "sql:ccdsim:sites/{{id}}.db", password_file: password}]`
	s.SQL(twoItems)
	s.App(0, "check")
	s.start()
	s.hasTwoItems()
}

func TestEveryFeedRunsThroughAnotherDriver(t *testing.T) {
	eachFeed(t, func(s *store) {
		s.List("1", "store", "sql:other:bytes|"+s.Site.Path, "")
		s.start()
		s.App(0, "check")
		s.SQL(twoItems)
		s.App(0, "run --once")
		s.hasTwoItems()
		s.App(0, "verify")
	})
}

func TestADriversFloatsAndTimesAreRefused(t *testing.T) {
	t.Parallel()
	s := newStore(t, "identity")
	s.SQL(twoItems)
	for habit, refusal := range map[string]string{"floats": "COST$", "times": "as a time.Time"} {
		s.List("1", "store", "sql:other:"+habit+"|"+s.Site.Path, "")
		s.Says(1, "load --table item", refusal)
		s.Want("SELECT code FROM item WHERE code = 'A'", "")
	}
}

func TestADriverThatIsNotLinkedIsToldFromThoseThatAre(t *testing.T) {
	t.Parallel()
	s := newStore(t, "identity")
	s.List("1", "store", "sql:db2i:db2i://app:hunter2@s001", "")
	out := s.Start(t.Context(), "check")
	out.Wait()
	rig.Contains(t, out.Output(), `no driver "db2i"`, "ccdsim, ", "main.go")
	if strings.Contains(out.Output(), "hunter2") {
		t.Error(out.Output())
	}
}

func TestARefusedSignOnIsNotRepeatedNorShown(t *testing.T) {
	t.Parallel()
	for _, prefix := range []string{"sim:", "sql:other:bytes|", "sql:untold:bytes|"} {
		s := newStore(t, "identity")
		s.Must(s.Site.SetFaults(t.Context(), site.Faults{Password: "right"}))
		s.List("1", "store", prefix+s.Site.Path+"?password=hunter2", "")
		s.Says(1, "run --once", "sign-on was refused")
		s.Says(1, "check", "sign-on was refused")
		if n, err := s.Site.RefusedSignOns(); n != 1 || err != nil {
			t.Errorf("%s: %d refused sign-ons, %v", prefix, n, err)
		}
		if printed := s.Printed(); strings.Contains(printed, "hunter2") || strings.Contains(printed, "length") {
			t.Error(printed)
		}
	}
}

func TestAnErrorWithoutASQLStateSaysHowToGiveOne(t *testing.T) {
	t.Parallel()
	s := newStore(t, "identity")
	s.SQL(twoItems)
	s.Must(s.Site.SetAuthorized(t.Context(), "CCDLIB.ITEM", false))
	s.List("1", "store", "sql:untold:bytes|"+s.Site.Path, "")
	s.Says(1, "run --once", "ibmi.RegisterSQLState")
	s.List("1", "store", "sql:other:bytes|"+s.Site.Path, "")
	s.Says(1, "run --once", "the profile lacks an authority")
}

// MySQL's driver is one that we did not write. Its errors keep their SQLSTATE in a field.
func TestMySQLsDriverAsASource(t *testing.T) {
	t.Parallel()
	cfg, err := mysql.ParseDSN(rig.MySQL(t).DSN)
	rig.Must(t, err)
	cfg.ParseTime = true
	src, err := ibmi.Connect(t.Context(), "sql:mysql:"+cfg.FormatDSN(), time.Minute)
	rig.Must(t, err)
	defer src.Close()
	query := func(text string) (row value.Image, err error) {
		statement := ccd.SQL(fstest.MapFS{"query.sql": {Data: []byte(text)}}, "query.sql")
		err = src.Query(t.Context(), statement, ccd.Args{}, func(image value.Image) error {
			row = image
			return nil
		})
		return row, err
	}

	row, err := query("SELECT 12345678901234567890.123, 18446744073709551615, -9007199254740993, 0.1E0, 'é ', X'00FF', NULL")
	want := value.Image{{Text: "12345678901234567890.123"}, {Text: "18446744073709551615"}, {Text: "-9007199254740993"}, {Text: "0.1"}, {Text: "é "}, {Text: "\x00\xff"}, {Null: true}}
	if err != nil || !slices.Equal(row, want) {
		t.Errorf("got %+v, %v", row, err)
	}
	for text, want := range map[string]string{
		"SELECT DATE '2020-01-02'":       "as a time.Time",
		"SELECT CAST(0.1 AS FLOAT)":      "as a float32",
		"SELECT * FROM nowhere":          "the source refused the statement",
		"SELECT CAST('hunter2' AS JSON)": "withheld",
	} {
		if _, err := query(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}

	cfg.Passwd = "hunter2"
	if _, err := ibmi.Connect(t.Context(), "sql:mysql:"+cfg.FormatDSN(), time.Minute); !ccd.Is(err, ccd.SignOn) {
		t.Errorf("a wrong password: %v", err)
	}
}
