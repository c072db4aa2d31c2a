package data

import (
	"encoding/hex"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Mode says what a conversion does with a value that does not fit.
type Mode int

// The modes of conversion.
const (
	Cast      Mode = iota // strings are cut
	CastComma             // as Cast, and numbers are written with a decimal comma
	Assign                // a string that is too long, but for its padding, is an error
	Widen                 // only the class changes, as in a comparison: nothing is cut or padded
)

// Convertible reports whether Db2 converts between two classes.
func Convertible(from, to Class) bool {
	switch {
	case from == Untyped, from == to, from == Text, to == Text, from.Number() && to.Number(), from.Stringy() && to.Stringy():
		return true
	case from == Bits:
		return to == Decimal
	}
	return from == Timestamp && to.Datetime() || from == Date && to == Timestamp
}

// Convert turns a stored value of one type into one of another.
func Convert(v Value, from, to Type, mode Mode) (Value, error) {
	if v == nil {
		return nil, nil
	}
	fc, tc := from.Class(), to.Class()
	s, _ := v.(string)
	switch {
	case !Convertible(fc, tc), fc == Text && tc == Binary && mode != Cast && mode != CastComma:
		return nil, Errorf(-408, "42821", "%s is not compatible with %s", from.Name, to.Name)
	case fc == Bits && tc == Decimal:
		return rawDecimal(s, to)
	case tc.Number():
		return toNumeric(v, fc, to, mode)
	case tc.Datetime() && mode == Widen:
		return toDatetime(s, fc, tc, 12)
	case tc.Datetime():
		return toDatetime(s, fc, tc, to.Scale)
	}
	var err error
	switch {
	case !fc.Stringy():
		if s, err = format(v, from, mode); fc != Timestamp && mode != Widen {
			mode = Assign
		}
	case fc == Text && tc != Text:
		s = encode(s, from)
	case fc != Text && tc == Text:
		s, err = decode(s, to)
	}
	if err != nil || mode == Widen || to.Length == 0 {
		return s, err
	}
	s = to.storedPad(s)
	cut, n := to.Cut(s, to.Length)
	if mode == Assign && len(cut) < len(s) && strings.Trim(s[len(cut):], to.Pad()) != "" {
		return nil, Errorf(-404, "22001", "the value is too long for %s", to)
	}
	if n < to.Length && to.Fixed() {
		cut += strings.Repeat(to.Pad(), to.Length-n)
	}
	return cut, nil
}

// format writes a number or a datetime as Db2's CHAR does.
func format(v Value, t Type, mode Mode) (string, error) {
	point := "."
	if mode == CastComma {
		point = ","
	}
	s, err := numberText(v)
	switch t.Class() {
	case Decimal:
		return splitNumber(s).scaled(t.Scale).format("", point), err
	case DecFloat:
		return strings.Replace(s, ".", point, 1), err
	case Float:
		f, _ := strconv.ParseFloat(s, 64)
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'E', -1, 64), "E")
		e, _ := strconv.Atoi(exponent)
		return strings.Replace(mantissa, ".", point, 1) + "E" + strconv.Itoa(e), err
	case Timestamp:
		return strings.TrimSuffix(s[:20+t.Scale], "."), err
	}
	return s, err
}

var truths = map[string]int64{"TRUE": 1, "T": 1, "YES": 1, "Y": 1, "ON": 1, "FALSE": 0, "F": 0, "NO": 0, "N": 0, "OFF": 0}

func toNumeric(v Value, from Class, to Type, mode Mode) (Value, error) {
	if i, ok := v.(int64); ok && to.Class() == Integer {
		return toInteger(i, to, mode)
	}
	s, err := numberText(v)
	if err != nil {
		return nil, err
	}
	if to.Name == "BOOLEAN" {
		if truth, ok := truths[strings.ToUpper(strings.TrimSpace(s))]; ok {
			return truth, nil
		}
	}
	if to.Class() == DecFloat {
		return toDecFloat(s, to.Length)
	}
	n, ok := parseNumber(s)
	if !ok {
		return nil, errNotNumber
	}
	switch to.Class() {
	case Float:
		bits := 64
		if to.Name == "REAL" {
			bits = 32
		}
		f, err := strconv.ParseFloat(n.String(), bits)
		if err != nil {
			return nil, errOverflow
		}
		return f, nil
	case Integer:
		if mode == Widen && from != Integer && strings.Trim(n.fraction, "0") != "" {
			return nil, errNotNumber
		}
		i, err := strconv.ParseInt(n.scaled(0).String(), 10, 64)
		if err != nil {
			return nil, outOfRange(to, mode)
		}
		return toInteger(i, to, mode)
	}
	if mode == Widen {
		return n.String(), nil
	}
	if to.Length > 0 && len(n.whole) > to.Length-to.Scale {
		return nil, outOfRange(to, mode)
	}
	return n.scaled(to.Scale).String(), nil
}

func toInteger(i int64, to Type, mode Mode) (Value, error) {
	switch {
	case to.Name == "BOOLEAN" && i != 0:
		return int64(1), nil
	case mode == Widen:
	case to.Name == "SMALLINT" && i != int64(int16(i)), to.Name == "INTEGER" && i != int64(int32(i)):
		return nil, outOfRange(to, mode)
	}
	return i, nil
}

func outOfRange(to Type, mode Mode) error {
	if mode == Assign {
		return Errorf(-406, "22003", "the value is out of range for %s", to)
	}
	return errOverflow
}

var (
	validPacked = regexp.MustCompile(`^(\d+)([a-f])$`)
	validZoned  = regexp.MustCompile(`^(?:f\d)*([a-f])\d$`)
)

// rawDecimal puts bytes into a packed or zoned field, as a program that
// overlays the record would. Bytes that spell no number are kept as bad data.
func rawDecimal(s string, to Type) (Value, error) {
	field, err := Convert(s, Type{Name: "CHAR", CCSID: BitData}, Type{Name: "CHAR", Length: to.Size(), CCSID: BitData}, Assign)
	if err != nil {
		return nil, err
	}
	raw := []byte(field.(string))
	var digits, sign string
	if m := validPacked.FindStringSubmatch(hex.EncodeToString(raw)); m != nil && to.Name == "DECIMAL" {
		digits, sign = m[1], m[2]
	} else if m := validZoned.FindStringSubmatch(hex.EncodeToString(raw)); m != nil && to.Name == "NUMERIC" {
		for _, b := range raw {
			digits += string('0' + b&15)
		}
		sign = m[1]
	} else {
		return raw, nil
	}
	if len(strings.TrimLeft(digits, "0")) > to.Length {
		// The first half byte of a packed field of even precision is not zero.
		return raw, nil
	}
	if sign == "b" || sign == "d" {
		digits = "-" + digits
	}
	return toNumeric(digits+"E-"+strconv.Itoa(to.Scale), DecFloat, to, Assign)
}

// Hex is Db2's HEX: the bytes of the value in a record. Datetimes and DECFLOAT
// give their digits instead, which also tells all values apart.
func Hex(v Value, t Type) string {
	var raw string
	switch v := v.(type) {
	case []byte:
		raw = string(v)
	case int64:
		return fmt.Sprintf("%016X", uint64(v))[16-2*t.Size():]
	case float64:
		if t.Name == "REAL" {
			return fmt.Sprintf("%08X", math.Float32bits(float32(v)))
		}
		return fmt.Sprintf("%016X", math.Float64bits(v))
	case string:
		switch c := t.Class(); {
		case c == Decimal:
			return decimalHex(splitNumber(v).scaled(t.Scale), t)
		case c.Datetime():
			return strings.Map(func(r rune) rune {
				if r < '0' {
					return -1
				}
				return r
			}, v)[:map[Class]int{Date: 8, Time: 6, Timestamp: 2 * t.Size()}[c]]
		case c == Text:
			raw = encode(v, t)
		default:
			raw = v
		}
	}
	out := make([]byte, 0, 2*len(raw))
	for i := range len(raw) {
		out = append(out, "0123456789ABCDEF"[raw[i]>>4], "0123456789ABCDEF"[raw[i]&15])
	}
	return string(out)
}

func decimalHex(n number, t Type) string {
	digits, sign := n.whole+n.fraction, byte('F')
	if n.negative {
		sign = 'D'
	}
	if t.Name != "NUMERIC" {
		return zeros((t.Length|1)-len(digits)) + digits + string(sign)
	}
	digits = zeros(max(t.Length, 1)-len(digits)) + digits
	out := make([]byte, 0, 2*len(digits))
	for i := range len(digits) {
		out = append(out, 'F', digits[i])
	}
	out[len(out)-2] = sign
	return string(out)
}

// FromGo gives the stored form and the type of a statement's argument.
func FromGo(arg any) (Value, Type, error) {
	switch v := arg.(type) {
	case nil:
		return nil, Type{}, nil
	case string:
		if !utf8.ValidString(v) {
			return nil, Type{}, Errorf(-330, "22021", "a text argument is not UTF-8")
		}
		return arg, Type{Name: "VARCHAR"}, nil
	case []byte:
		if v == nil {
			return nil, Type{}, nil
		}
		return string(v), Type{Name: "VARCHAR", CCSID: BitData}, nil
	case int:
		return int64(v), Type{Name: "BIGINT"}, nil
	case int64:
		return arg, Type{Name: "BIGINT"}, nil
	case float64:
		return arg, Type{Name: "DOUBLE"}, nil
	case bool:
		return truths[strings.ToUpper(strconv.FormatBool(v))], Type{Name: "BOOLEAN"}, nil
	case time.Time:
		return FormatTimestamp(v), Type{Name: "TIMESTAMP", Scale: 12}, nil
	}
	return nil, Type{}, Errorf(-301, "07006", "an argument of Go type %T is not supported", arg)
}
