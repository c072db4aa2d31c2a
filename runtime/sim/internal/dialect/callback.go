package dialect

import (
	"database/sql/driver"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"modernc.org/sqlite"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
)

// A callback computes what SQLite cannot. It never sees a NULL, and must not keep its arguments.
type callback func(args []data.Value) (data.Value, error)

// callbacks numbers each operation, with its types settled at translation. SQLite
// knows them all as db2(number, ...), so a new connection has little to register.
var callbacks struct {
	sync.Mutex
	numbers map[string]int
	list    atomic.Pointer[[]callback]
}

// call applies f, which key identifies, to the arguments: at once if they are constants.
func call(key string, result data.Type, f callback, args ...expr) expr {
	values, texts, constant := make([]data.Value, len(args)), make([]string, len(args)), true
	for i, a := range args {
		if a.constant && a.value == nil {
			return literal(nil, result)
		}
		values[i], texts[i], constant = a.value, a.sql, constant && a.constant
	}
	if constant {
		return literal(must(f(values)), result)
	}
	callbacks.Lock()
	defer callbacks.Unlock()
	n, ok := callbacks.numbers[key]
	if !ok {
		if n = len(callbacks.numbers); n == 0 {
			callbacks.numbers = map[string]int{}
			callbacks.list.Store(new([]callback))
		}
		grown := append(*callbacks.list.Load(), f)
		callbacks.list.Store(&grown)
		callbacks.numbers[key] = n
	}
	return expr{sql: "db2(" + strconv.Itoa(n) + "," + strings.Join(texts, ",") + ")", typ: result}.computedAs(f, args...)
}

func dispatch(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
	for _, a := range args {
		if a == nil {
			return nil, nil
		}
	}
	return (*callbacks.list.Load())[args[0].(int64)](args[1:])
}

// orNull has the callbacks of an expression give NULL for a value that they cannot convert.
func orNull(sql string) string {
	parts := strings.Split(sql, "'")
	for outside := 0; outside < len(parts); outside += 2 {
		parts[outside] = strings.ReplaceAll(parts[outside], "db2(", "db2_or_null(")
	}
	return strings.Join(parts, "'")
}

func dispatchOrNull(c *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
	v, err := dispatch(c, args)
	if data.IsMappingError(err) {
		return nil, nil
	}
	return v, err
}

// exactSum is SUM of decimals, also over a window.
type exactSum struct {
	total data.Value
	count int
}

func (s *exactSum) add(op byte, v data.Value, count int) (err error) {
	if v != nil {
		s.count += count
		s.total, err = data.Arithmetic(op, s.total, v, data.Type{Name: "DECIMAL", Scale: 63})
	}
	return err
}

func (s *exactSum) Step(_ *sqlite.FunctionContext, args []driver.Value) error {
	return s.add('+', args[0], 1)
}

func (s *exactSum) WindowInverse(_ *sqlite.FunctionContext, args []driver.Value) error {
	return s.add('-', args[0], -1)
}

func (s *exactSum) WindowValue(*sqlite.FunctionContext) (driver.Value, error) {
	if s.count == 0 {
		return nil, nil
	}
	return s.total, nil
}

func (s *exactSum) Final(*sqlite.FunctionContext) {}

// NewDriver gives a private SQLite driver that runs translated statements.
func NewDriver() *sqlite.Driver {
	d := &sqlite.Driver{}
	d.MustRegisterFunction("db2", &sqlite.FunctionImpl{NArgs: -1, Deterministic: true, VolatileArgs: true, Scalar: dispatch})
	d.MustRegisterFunction("db2_or_null", &sqlite.FunctionImpl{NArgs: -1, Deterministic: true, VolatileArgs: true, Scalar: dispatchOrNull})
	d.MustRegisterFunction("db2_sum", &sqlite.FunctionImpl{NArgs: 1, Deterministic: true,
		MakeAggregate: func(sqlite.FunctionContext) (sqlite.AggregateFunction, error) {
			return &exactSum{total: "0"}, nil
		}})
	d.MustRegisterCollationUtf8(data.Text.Collation(), data.CompareText)
	d.MustRegisterCollationUtf8(data.Bits.Collation(), data.CompareBits)
	d.MustRegisterCollationUtf8(data.Decimal.Collation(), data.CompareDecimal)
	d.MustRegisterCollationUtf8(data.DecFloat.Collation(), data.CompareDecFloat)
	return d
}
