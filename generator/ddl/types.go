package ddl

import (
	"math"
	"slices"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// DDL that names no CCSID gets the job's on a real machine. We assume these.
const (
	defaultCCSID = 37
	mixedCCSID   = 937 // the mixed-byte CCSID that goes with 37
	graphicCCSID = 1200
)

const utf8CCSID = 1208

type spelling struct {
	phrases []string
	typ     catalog.Type
}

// spellings is in order of trial: a phrase stands before any that it starts with.
var spellings = []spelling{
	{[]string{"CHARACTER VARYING", "CHAR VARYING", "VARCHAR"}, catalog.VarChar},
	{[]string{"CHARACTER LARGE OBJECT", "CHAR LARGE OBJECT", "CLOB"}, catalog.Clob},
	{[]string{"CHARACTER", "CHAR"}, catalog.Char},
	{[]string{"NATIONAL CHARACTER VARYING", "NATIONAL CHAR VARYING", "NCHAR VARYING", "NVARCHAR", "GRAPHIC VARYING", "VARGRAPHIC"}, catalog.VarGraphic},
	{[]string{"NATIONAL CHARACTER LARGE OBJECT", "NCHAR LARGE OBJECT", "NCLOB", "DBCLOB"}, catalog.DBClob},
	{[]string{"NATIONAL CHARACTER", "NATIONAL CHAR", "NCHAR", "GRAPHIC"}, catalog.Graphic},
	{[]string{"BINARY VARYING", "VARBINARY"}, catalog.VarBinary},
	{[]string{"BINARY LARGE OBJECT", "BLOB"}, catalog.Blob},
	{[]string{"BINARY"}, catalog.Binary},
	{[]string{"SMALLINT"}, catalog.SmallInt},
	{[]string{"INTEGER", "INT"}, catalog.Integer},
	{[]string{"BIGINT"}, catalog.BigInt},
	{[]string{"DECIMAL", "DEC"}, catalog.Decimal},
	{[]string{"NUMERIC", "NUM"}, catalog.Numeric},
	{[]string{"REAL"}, catalog.Real},
	{[]string{"DOUBLE PRECISION", "DOUBLE", "FLOAT"}, catalog.Double},
	{[]string{"DECFLOAT"}, catalog.DecFloat},
	{[]string{"DATE"}, catalog.Date},
	{[]string{"TIME"}, catalog.Time},
	{[]string{"TIMESTAMP"}, catalog.Timestamp},
	{[]string{"BOOLEAN"}, catalog.Boolean},
	{[]string{"ROWID"}, catalog.RowID},
	{[]string{"DATALINK"}, catalog.DataLink},
	{[]string{"XML"}, catalog.XML},
}

// sizes holds the types that have a length. One with no default needs it given.
var sizes = map[catalog.Type]struct{ byDefault, largest, ccsid int }{
	catalog.Char:       {1, 32766, defaultCCSID},
	catalog.VarChar:    {0, 32740, defaultCCSID},
	catalog.Clob:       {1 << 20, math.MaxInt32, defaultCCSID},
	catalog.Graphic:    {1, 16383, graphicCCSID},
	catalog.VarGraphic: {0, 16370, graphicCCSID},
	catalog.DBClob:     {1 << 20, math.MaxInt32 / 2, graphicCCSID},
	catalog.Binary:     {1, 32766, 0},
	catalog.VarBinary:  {0, 32740, 0},
	catalog.Blob:       {1 << 20, math.MaxInt32, 0},
	catalog.Decimal:    {5, 63, 0},
	catalog.Numeric:    {5, 63, 0},
}

// dataType reads a type into c. A column that stays of its family keeps its CCSID.
func (s *schema) dataType(p *parser, c *catalog.Column) {
	at := p.here()
	long, national := p.accept("LONG"), p.atAny("NATIONAL", "NCHAR", "NVARCHAR", "NCLOB")
	i := slices.IndexFunc(spellings, func(s spelling) bool { return p.acceptAny(s.phrases...) })
	if i < 0 {
		s.distinctType(p, c)
		return
	}
	size, sized := sizes[spellings[i].typ]
	if national || sizes[c.Type].ccsid != size.ccsid {
		c.CCSID = size.ccsid
	}
	c.Type, c.Length, c.Scale = spellings[i].typ, size.byDefault, 0

	switch {
	case long && sized && size.byDefault == 0:
		c.Length = size.largest
		s.warnf(at, "column %s: Db2 works out the length of LONG %s from the row; %d, the largest, is assumed", c.Name, c.Type, c.Length)
	case long:
		p.failAt(at, "column %s: there is no LONG %s", c.Name, c.Type)
	case sized:
		p.length(c)
		if c.Length < 1 || c.Length > size.largest || c.Scale > c.Length {
			p.failAt(at, "column %s: %s needs a length from 1 to %d, and no scale above it", c.Name, c.Type, size.largest)
		}
	case c.Type == catalog.Double:
		if p.precision(53, 1, 53) <= 24 {
			c.Type = catalog.Real
		}
	case c.Type == catalog.DecFloat:
		if c.Length = p.precision(34, 16, 34); c.Length != 16 && c.Length != 34 {
			p.failAt(at, "column %s: DECFLOAT has 16 or 34 digits", c.Name)
		}
	case c.Type == catalog.Timestamp:
		c.Scale = p.precision(6, 0, 12)
		p.accept("WITHOUT TIME ZONE")
	case c.Type == catalog.Time:
		p.precision(0, 0, 0)
	case c.Type == catalog.DataLink:
		p.skipGroup()
	}
}

func (s *schema) distinctType(p *parser, c *catalog.Column) {
	at, t := p.here(), p.ahead(0)
	if !t.isName() || p.ahead(1).is("(") || p.atAny("NOT", "DEFAULT", "PRIMARY", "UNIQUE") {
		p.failf("column %s: expected a Db2 for i data type, found %s", c.Name, t)
		return
	}
	c.Type, c.Length, c.Scale, c.CCSID = catalog.Distinct, 0, 0, 0
	s.typeUses = append(s.typeUses, typeUse{at, s.subject, c.Name, p.objectName().name})
}

func (p *parser) length(c *catalog.Column) {
	if !p.accept("(") {
		return
	}
	c.Length = p.integer()
	switch c.Type {
	case catalog.Decimal, catalog.Numeric:
		if p.accept(",") {
			c.Scale = p.integer()
		}
	case catalog.Clob, catalog.DBClob, catalog.Blob:
		if unit := slices.IndexFunc([]string{"K", "M", "G"}, p.accept); unit >= 0 {
			n, largest := int64(c.Length)<<(10*(unit+1)), int64(sizes[c.Type].largest)
			if n == largest+1 { // 2G means one byte less
				n--
			}
			if c.Length = 0; n <= largest {
				c.Length = int(n)
			}
		}
	}
	p.acceptAny("OCTETS", "BYTE")
	p.expect(")")
}

// precision reads an optional "(n)".
func (p *parser) precision(byDefault, least, most int) int {
	if !p.accept("(") {
		return byDefault
	}
	n := p.integer()
	if n < least || n > most {
		p.failf("the precision %d is not from %d to %d", n, least, most)
	}
	p.expect(")")
	return n
}

// typeOption reads one clause on how a type's values are encoded or stored.
func (p *parser) typeOption(c *catalog.Column) bool {
	ccsid := c.CCSID
	switch {
	case p.accept("FOR BIT DATA"):
		ccsid = catalog.BitData
	case p.accept("FOR SBCS DATA"):
		ccsid = defaultCCSID
	case p.accept("FOR MIXED DATA"):
		ccsid = mixedCCSID
	case p.accept("CCSID UNICODE"):
		if ccsid = graphicCCSID; sizes[c.Type].ccsid == defaultCCSID {
			ccsid = utf8CCSID
		}
	case p.accept("CCSID EBCDIC"):
	case p.accept("INLINE LENGTH"):
		p.integer()
	case p.accept("CCSID"):
		if ccsid = p.integer(); ccsid < 1 || ccsid > catalog.BitData {
			p.failf("column %s: CCSID %d is not from 1 to 65535", c.Name, ccsid)
		}
	case p.accept("ALLOCATE"):
		p.skipGroup()
	case p.acceptAny("NORMALIZED", "NOT NORMALIZED", "LOGGED", "NOT LOGGED", "COMPACT", "NOT COMPACT", "COMPRESS SYSTEM DEFAULT"):
	case p.atAny("LINKTYPE", "NO LINK CONTROL", "FILE LINK CONTROL"):
		p.skipTo(",", ")", "NOT", "DEFAULT", "ADD", "ALTER", "DROP")
	default:
		return false
	}
	if c.CCSID != 0 {
		c.CCSID = ccsid
	}
	return true
}
