package workload

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"golang.org/x/text/width"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

// A value is text in Db2's form, raw bytes, or null, which no value can be
// mistaken for: it is not UTF-8, and random bytes are unlikely to spell it.
const null = "\xffNULL\xff"

// column makes values for one source column.
type column struct {
	catalog.Column
	mapping config.Column
	narrowing
	// tracked columns are in a unique or foreign key. Their values are plain
	// enough to compare as text, and the model remembers them.
	tracked bool
	// nulls is set when both the source and MySQL take NULL, and zeroDates when MySQL does.
	nulls, zeroDates bool
	alwaysNull       bool
	// favorites are drawn three times in four, so that filters see both outcomes.
	favorites []string
	// serial is true of Schema.Serial.
	serial bool
}

var (
	plainWords = strings.Fields(`BRAKE PAD ROTOR FILTER OIL AIR CABIN SPARK PLUG WIPER BLADE BELT HOSE PUMP Water Fuel
		Front Rear Left Right Ceramic Premium Gasket Sensor Bearing Strut 5W-30 O'Neil 3/8" 50% what? a,b`)
	latinWords   = append(strings.Fields(`Bujía Piñón Cigüeñal Frein Étrier Bougie Zündkerze Größe Citroën Ø12 ½ C:\new`), plainWords...)
	ucs2Words    = append(strings.Fields(`Škoda Łódź ブレーキ 刹车片 현대 Тормоз €5 ™`), latinWords...)
	unicodeWords = append([]string{"🚗", "🔧", "two\nlines"}, ucs2Words...)

	// latinCCSIDs have the whole of Latin-1.
	latinCCSIDs = []int{37, 273, 277, 278, 280, 284, 285, 297, 500, 871, 1140, 1141, 1142, 1143, 1144, 1145, 1146, 1147, 1148, 1149}
	// doubleByteCCSIDs have letters and digits only in their wide forms.
	doubleByteCCSIDs = []int{300, 834, 835, 837, 4396, 4930, 4933, 16684}
)

func (c *column) isText() bool {
	switch c.Type {
	case catalog.Char, catalog.VarChar, catalog.Graphic, catalog.VarGraphic, catalog.Clob, catalog.DBClob:
		return c.CCSID != catalog.BitData || c.mapping.CCSID != 0
	}
	return false
}

func (c *column) isBytes() bool {
	return c.Type == catalog.Binary || c.Type == catalog.VarBinary || c.Type == catalog.Blob ||
		c.CCSID == catalog.BitData && !c.isText()
}

// wholeDigits is how many digits always fit before the point, or -1 for what is no exact number.
func (c *column) wholeDigits() int {
	digits, integer := map[catalog.Type]int{catalog.SmallInt: 4, catalog.Integer: 9, catalog.BigInt: 18}[c.Type]
	switch {
	case c.Type == catalog.Decimal || c.Type == catalog.Numeric || c.Type == catalog.DecFloat || integer && c.Length > 0:
		return c.Length - c.Scale
	case integer:
		return digits
	}
	return -1
}

// writable is false for the types that only an excluded column can have.
func (c *column) writable() bool {
	return !slices.Contains([]catalog.Type{catalog.RowID, catalog.DataLink, catalog.XML, catalog.Distinct}, c.Type)
}

// next makes a value. crowd is the size of the table, which tracked values must spread over.
func (c *column) next(r *rand.Rand, crowd int) string {
	switch m := c.mapping; {
	case c.alwaysNull || c.nulls && r.IntN(6) == 0:
		return c.none()
	case len(c.members) > 0:
		return c.members[r.IntN(len(c.members))]
	case len(c.favorites) > 0 && r.IntN(4) > 0:
		return c.favorites[r.IntN(len(c.favorites))]
	case m.Flag != "":
		return strings.TrimSpace(strings.SplitN(m.Flag+"/", "/", 3)[r.IntN(2)])
	case m.Date != "" && c.zeroDates && r.IntN(8) == 0:
		return c.legacy(m.Date, strings.Repeat("0", len(m.Date)))
	case m.Date != "" || m.Time != "":
		return c.legacy(m.Date+m.Time, legacyDigits(m, moment(r)))
	case slices.Contains(doubleByteCCSIDs, c.CCSID):
		return width.Widen.String(c.code(r))
	case c.numeric || c.isText() && m.Decimals > 0:
		return c.asStored(strconv.FormatInt(smallNumber(r, fitting(c.Length, c.digits), crowd), 10))
	case c.isText() && c.tracked:
		return c.asStored(c.code(r))
	case c.isText():
		return c.asStored(c.phrase(r))
	case c.isBytes():
		return c.bytes(r)
	case c.wholeDigits() >= 0:
		return c.number(r, crowd)
	}
	switch t := moment(r); c.Type {
	case catalog.Date:
		return t.Format(time.DateOnly)
	case catalog.Time:
		return t.Format("15.04.05")
	case catalog.Timestamp:
		fraction := fmt.Sprintf(".%012d", r.Int64N(1e12))[:c.Scale+1]
		if c.tracked {
			fraction = fraction[:min(len(fraction), 7)] // MySQL keeps no more
		}
		return t.Format("2006-01-02-15.04.05") + strings.TrimSuffix(fraction, ".")
	case catalog.Boolean:
		return strconv.Itoa(r.IntN(2))
	case catalog.Real:
		return strconv.FormatFloat(float64(float32(r.NormFloat64()*100)), 'g', -1, 64)
	}
	return strconv.FormatFloat(r.NormFloat64()*100, 'g', -1, 64)
}

// moment is a second from 1985 to 2034, which every date layout can spell.
func moment(r *rand.Rand) time.Time {
	return time.Date(1985, 1, 1+r.IntN(50*365), 0, 0, r.IntN(24*3600), 0, time.UTC)
}

var (
	dateFormat = strings.NewReplacer("YYYY", "2006", "YY", "06", "MM", "01", "DDD", "002", "DD", "02")
	timeFormat = strings.NewReplacer("HH", "15", "MM", "04", "SS", "05")
)

func legacyDigits(m config.Column, t time.Time) string {
	if m.Date == "" {
		return t.Format(timeFormat.Replace(m.Time))
	}
	layout, hasCentury := strings.CutPrefix(m.Date, "C")
	digits := t.Format(dateFormat.Replace(layout))
	if hasCentury {
		return strconv.Itoa(t.Year()/100-19) + digits
	}
	return digits
}

// legacy drops the leading zeros that a numeric column does not keep.
func (c *column) legacy(layout, digits string) string {
	if c.isText() {
		return digits
	}
	return strings.TrimLeft(digits[:len(layout)-1], "0") + digits[len(layout)-1:]
}

func (c *column) words() []string {
	switch ccsid := c.CCSID; {
	case c.mapping.CCSID != 0:
		return plainWords
	case ccsid == 1208 || ccsid == 1200:
		return unicodeWords
	case ccsid == 13488:
		return ucs2Words
	case slices.Contains(latinCCSIDs, ccsid):
		return latinWords
	}
	return plainWords
}

// phrase is a few words, or none, cut to the column's length.
func (c *column) phrase(r *rand.Rand) string {
	if c.Length <= 4 {
		return c.code(r)
	}
	words := c.words()
	var picked []string
	for range r.IntN(min(2+c.Length/6, 20)) {
		picked = append(picked, words[r.IntN(len(words))])
	}
	text, room := strings.Join(picked, " "), c.Length
	for i, char := range text {
		if c.CCSID == 1208 {
			room -= len(string(char))
		} else {
			room -= utf16.RuneLen(char)
		}
		if room < 0 {
			return text[:i]
		}
	}
	return text
}

// code looks like a part number. Letters and digits sort in another order in EBCDIC than in ASCII.
func (c *column) code(r *rand.Rand) string {
	const alphabet = "ABCDEFGHJKLMNPRSTUVWXYZ01234567890123456789"
	code := make([]byte, min(c.Length, 4+r.IntN(6)))
	for i := range code {
		code[i] = alphabet[r.IntN(len(alphabet))]
	}
	if len(code) > 3 && len(c.words()) > len(plainWords) && r.IntN(20) == 0 {
		return string(code[2:]) + "Ø"
	}
	return string(code)
}

func (c *column) bytes(r *rand.Rand) string {
	size := c.Length
	if c.Type != catalog.Char && c.Type != catalog.Binary {
		size = 1 + r.IntN(min(size, 32))
	}
	b := make([]byte, size)
	for i := range b {
		b[i] = byte(max(0, r.IntN(288)-32)) // zero bytes are the hard ones
	}
	if c.tracked {
		b[size-1] |= 1 // not pad, which Db2 ignores in a key
	}
	return string(b)
}

// smallNumber has at most so many digits, and spreads over a table of crowd rows.
func smallNumber(r *rand.Rand, digits, crowd int) int64 {
	return r.Int64N(min(int64(math.Pow10(min(digits, 18))), 1000+10*int64(crowd)))
}

// number is mostly small, as quantities and prices are, and now and then fills the column.
func (c *column) number(r *rand.Rand, crowd int) string {
	whole := fitting(fitting(c.wholeDigits(), c.digits), c.characters)
	if c.tracked && whole > 0 {
		return strconv.FormatInt(smallNumber(r, whole, crowd), 10)
	}
	if r.IntN(20) > 0 {
		whole = min(whole, 1+r.IntN(3))
	}
	digits := make([]byte, whole+c.Scale)
	for i := range digits {
		digits[i] = byte('0' + r.IntN(10))
	}
	text := strings.TrimLeft(string(digits[:whole]), "0")
	switch {
	case text == "":
		text = "0"
	case r.IntN(50) == 0 && !c.unsigned && len(text) != c.characters:
		text = "-" + text
	}
	if c.Scale > 0 {
		text += "." + string(digits[whole:])
	}
	return text
}
