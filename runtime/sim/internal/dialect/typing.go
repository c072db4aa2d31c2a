package dialect

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
)

// expr is a translated expression. Its sql needs no parentheses as an operand.
type expr struct {
	sql string
	typ data.Type
	// column names a plain column, which carries its own collation.
	column   string
	notNull  bool
	constant bool
	value    data.Value // of a constant
	bound    int        // a marker's place among the bound values
	row      []expr     // of a row value: (a, b)
	computed *formula
	rowid    string // of a record number, also when it is cast to a type that holds any
}

var (
	boolean   = data.Type{Name: "BOOLEAN"}
	integer   = data.Type{Name: "INTEGER"}
	bigint    = data.Type{Name: "BIGINT"}
	double    = data.Type{Name: "DOUBLE"}
	decfloat  = data.Type{Name: "DECFLOAT", Length: 34}
	varchar   = data.Type{Name: "VARCHAR"}
	timestamp = data.Type{Name: "TIMESTAMP", Scale: 6}
)

func (e expr) class() data.Class { return e.typ.Class() }

// collated gives the expression under the collation of its type.
func (e expr) collated() string {
	if c := e.class().Collation(); c != "" && e.column == "" {
		return e.sql + " COLLATE " + c
	}
	return e.sql
}

func join(exprs []expr, text func(expr) string) string {
	parts := make([]string, len(exprs))
	for i, e := range exprs {
		parts[i] = text(e)
	}
	return strings.Join(parts, ",")
}

func bare(e expr) string { return e.sql }

func literal(v data.Value, t data.Type) expr {
	e := expr{sql: "NULL", typ: t, constant: true, value: v, notNull: v != nil}
	switch v := v.(type) {
	case int64:
		e.sql = "(" + strconv.FormatInt(v, 10) + ")"
	case float64:
		e.sql = "(" + strconv.FormatFloat(v, 'E', -1, 64) + ")"
	case []byte:
		e.sql = "x'" + hex.EncodeToString(v) + "'"
	case string:
		if e.sql = "'" + strings.ReplaceAll(v, "'", "''") + "'"; strings.Contains(v, "\x00") || !utf8.ValidString(v) {
			e.sql = "CAST(x'" + hex.EncodeToString([]byte(v)) + "' AS TEXT)"
		}
	}
	return e
}

func numberLiteral(text string) expr {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		if n == int64(int32(n)) {
			return literal(n, integer)
		}
		return literal(n, bigint)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	t := data.Type{Name: "DECIMAL", Length: len(whole) + len(fraction), Scale: len(fraction)}
	if strings.ContainsAny(text, "Ee") {
		// Db2 reads what a DOUBLE cannot hold as a DECFLOAT.
		if t = double; strings.IndexAny(text, "Ee") > 18 {
			t = decfloat
		} else if _, err := strconv.ParseFloat(text, 64); err != nil {
			t = decfloat
		}
	}
	return literal(must(data.Convert(text, varchar, t, data.Cast)), t)
}

func stringLiteral(t token) expr {
	typ := varchar
	if t.prefix == "G" || t.prefix == "N" || t.prefix == "UX" || t.prefix == "GX" {
		typ = data.Type{Name: "VARGRAPHIC", CCSID: 1200}
	}
	if !strings.HasSuffix(t.prefix, "X") {
		_, typ.Length = typ.Cut(t.text, len(t.text))
		return literal(t.text, typ)
	}
	raw, err := hex.DecodeString(strings.ReplaceAll(t.text, " ", ""))
	if err != nil {
		fail(-110, "42606", "a hexadecimal constant is not valid")
	}
	bits := data.Type{Name: "VARCHAR", Length: len(raw), CCSID: data.BitData}
	switch t.prefix {
	case "X":
		typ = bits
	case "BX":
		typ = data.Type{Name: "VARBINARY", Length: len(raw)}
	}
	return literal(must(data.Convert(string(raw), bits, typ, data.Widen)), typ)
}

// convert casts e. An untyped marker takes the type instead, and is converted when it is bound.
func (p *parser) convert(e expr, to data.Type, mode data.Mode) expr {
	from := e.typ
	switch {
	case e.row != nil:
		fail(-115, "42601", "a row value is not allowed here")
	case e.class() == data.Untyped:
		if e.bound > 0 {
			p.params[e.bound-1] = param{to, max(mode, data.Assign)}
		}
		e.typ = to
		return e
	case !data.Convertible(e.class(), to.Class()):
		fail(-461, "42846", "a cast from %s to %s is not supported", from.Name, to.Name)
	case keepsValue(from, to, mode):
		e.typ = to
		return e
	}
	if mode == data.Cast && p.Comma {
		mode = data.CastComma
	}
	converted := call(fmt.Sprintf("convert %#v %#v %d", from, to, mode), to, func(a []data.Value) (data.Value, error) {
		return data.Convert(a[0], from, to, mode)
	}, e)
	if e.rowid != "" && (to == bigint || wholeDecimal(to) && to.Length >= rrnDigits) {
		converted.rowid, converted.notNull = e.rowid, e.notNull
	}
	return converted
}

// keepsValue reports whether a conversion changes no value, and so needs no callback.
func keepsValue(from, to data.Type, mode data.Mode) bool {
	switch c := from.Class(); {
	case c != to.Class():
		return false
	case mode == data.Widen, c == data.Date, c == data.Time:
		return true
	case c == data.Integer:
		return to.Size() >= from.Size()
	case c == data.Float:
		return to.Name == "DOUBLE"
	case c == data.Timestamp:
		return to.Scale >= from.Scale
	case !c.Stringy() || to.Fixed():
		return false
	}
	// Any character can be stored under any CCSID, so only like units are sure to fit.
	sameUnits := from.CountsBytes() || !to.CountsBytes() && (from.Graphic() || !to.Graphic())
	if from.Graphic() && to.Length >= 3*from.Length {
		sameUnits = true
	}
	if from.DoubleBytes() || to.DoubleBytes() {
		sameUnits = from.CCSID == to.CCSID
	}
	return to.Length == 0 || sameUnits && from.Length > 0 && from.Length <= to.Length
}

// asDecimal gives the decimal type that holds an exact numeric type.
func asDecimal(t data.Type) data.Type {
	if t.Class() == data.Integer {
		t.Length = map[int]int{1: 1, 2: 5, 4: 11, 8: 19}[t.Size()]
	}
	return data.Type{Name: "DECIMAL", Length: t.Length, Scale: t.Scale}
}

// common gives the type in which values of two types are compared or merged.
func common(a, b data.Type) data.Type {
	if a.Class() > b.Class() {
		a, b = b, a
	}
	switch ac, bc := a.Class(), b.Class(); {
	case ac == data.Untyped, a == b:
		return b
	case bc == data.Integer:
		if a.Size() > b.Size() {
			return a
		}
		return b
	case bc == data.Decimal:
		a, b = asDecimal(a), asDecimal(b)
		scale := max(a.Scale, b.Scale)
		return data.Type{Name: "DECIMAL", Length: max(a.Length-a.Scale, b.Length-b.Scale) + scale, Scale: scale}
	case bc == data.DecFloat, ac.Number() && bc == data.Text:
		return decfloat
	case bc == data.Float:
		return double
	case ac.Stringy() && bc.Stringy():
		if a.Graphic() && bc == data.Text {
			a, b = b, a
		}
		t := varying(b)
		if t.Length = max(a.Length, b.Length); a.Length == 0 || b.Length == 0 || a.CCSID != b.CCSID {
			t.Length = 0
		}
		return t
	case ac == data.Text && bc.Datetime(), ac == data.Date && bc == data.Timestamp:
		return b
	case ac == data.Timestamp:
		return data.Type{Name: b.Name, Scale: max(a.Scale, b.Scale)}
	}
	panic(data.Errorf(-401, "42818", "operands of types %s and %s are not compatible", a.Name, b.Name))
}

// varying gives the varying-length form of a string type.
func varying(t data.Type) data.Type {
	if t.Fixed() {
		t.Name = "VAR" + t.Name
	}
	return t
}

// unify brings expressions to their common type, in place.
func (p *parser) unify(exprs []expr) data.Type {
	var t data.Type
	for _, e := range exprs {
		t = common(t, e.typ)
	}
	for i, e := range exprs {
		if t.Class() != data.Untyped {
			exprs[i] = p.convert(e, t, data.Widen)
		}
	}
	return t
}

var typeSynonyms = map[string]string{
	"CHARACTER VARYING": "VARCHAR", "CHAR VARYING": "VARCHAR", "BINARY VARYING": "VARBINARY", "GRAPHIC VARYING": "VARGRAPHIC",
	"DOUBLE PRECISION": "DOUBLE", "CHARACTER": "CHAR", "INT": "INTEGER", "DEC": "DECIMAL", "NUM": "NUMERIC",
	"NCHAR": "GRAPHIC", "NVARCHAR": "VARGRAPHIC", "NCLOB": "DBCLOB",
}

// defaultLengths has every type, with the length it has where none is written.
var defaultLengths = map[string]int{
	"CHAR": 1, "VARCHAR": 0, "GRAPHIC": 1, "VARGRAPHIC": 0, "BINARY": 1, "VARBINARY": 0, "CLOB": 1 << 20, "DBCLOB": 1 << 20, "BLOB": 1 << 20,
	"SMALLINT": 0, "INTEGER": 0, "BIGINT": 0, "DECIMAL": 5, "NUMERIC": 5, "REAL": 0, "DOUBLE": 0, "FLOAT": 53, "DECFLOAT": 34,
	"DATE": 0, "TIME": 0, "TIMESTAMP": 6, "BOOLEAN": 0, "ROWID": 40, "XML": 0, "DATALINK": 200,
}

// dataType parses a type. Its CCSID is zero unless one is written.
func (p *parser) dataType() data.Type {
	name := p.choose("CHARACTER VARYING", "CHAR VARYING", "BINARY VARYING", "GRAPHIC VARYING", "DOUBLE PRECISION")
	if name == "" {
		name = p.name()
	}
	t := data.Type{Name: cmp.Or(typeSynonyms[name], name)}
	var known bool
	if t.Length, known = defaultLengths[t.Name]; !known {
		fail(-204, "42704", "type %s not found", name)
	}
	if p.accept("(") {
		t.Length = p.integer()
		t.Length <<= map[string]int{"K": 10, "M": 20, "G": 30}[p.choose("K", "M", "G")]
		if p.accept(",") {
			t.Scale = p.integer()
		}
		p.expect(")")
	}
	if t.Name == "VARCHAR" || t.Name == "CLOB" || t.Name == "CHAR" || t.Graphic() {
		if p.accept("ALLOCATE") {
			p.skip()
		}
		if p.accept("FOR BIT DATA") {
			t.CCSID = data.BitData
		} else if p.accept("FOR MIXED DATA") {
			t.CCSID = 937 // the one that goes with the job's 37
		} else {
			p.accept("FOR SBCS DATA")
		}
		if t.CCSID != data.BitData && p.accept("CCSID") {
			t.CCSID = p.integer()
		}
	}
	return checkedType(t)
}

// maxLengths are Db2 for i's limits.
var maxLengths = map[string]int{
	"CHAR": 32766, "VARCHAR": 32740, "GRAPHIC": 16383, "VARGRAPHIC": 16370, "BINARY": 32766, "VARBINARY": 32740,
	"DECIMAL": 63, "NUMERIC": 63, "DECFLOAT": 34,
}

func checkedType(t data.Type) data.Type {
	limit, limited := maxLengths[t.Name]
	if limited && (t.Length < 1 || t.Length > limit) || t.Scale > t.Length || t.Name == "TIMESTAMP" && t.Length > 12 {
		fail(-604, "42611", "the length, precision or scale of %s is not valid", t.Name)
	}
	switch {
	case t.Name == "TIMESTAMP":
		return data.Type{Name: t.Name, Scale: t.Length}
	case t.Name == "FLOAT" && t.Length <= 24:
		return data.Type{Name: "REAL"}
	case t.Name == "FLOAT":
		return double
	}
	return t
}
