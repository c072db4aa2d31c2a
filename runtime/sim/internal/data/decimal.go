package data

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// number is an exact decimal: whole has no leading zero.
type number struct {
	negative        bool
	whole, fraction string
}

func digitsOnly(s string) bool {
	for i := range len(s) {
		if s[i] < '0' || s[i] > '9' {
			return false
		}
	}
	return true
}

// splitNumber reads a stored decimal without checking it.
func splitNumber(s string) (n number) {
	s, n.negative = strings.CutPrefix(s, "-")
	n.whole, n.fraction, _ = strings.Cut(s, ".")
	n.whole = strings.TrimLeft(n.whole, "0")
	return n
}

// parseNumber reads a number with a point or a comma and an optional exponent.
func parseNumber(s string) (number, bool) {
	s, exponent := strings.Trim(s, " "), 0
	if i := strings.IndexAny(s, "Ee"); i >= 0 {
		e, err := strconv.Atoi(s[i+1:])
		if err != nil || e > 6200 || e < -6200 {
			return number{}, false
		}
		s, exponent = s[:i], e
	}
	if !strings.HasPrefix(s, "+-") {
		s = strings.TrimPrefix(s, "+")
	}
	s = strings.Replace(s, ",", ".", 1)
	n := splitNumber(s)
	if !digitsOnly(n.whole) || !digitsOnly(n.fraction) || strings.Trim(s, "-.") == "" {
		return number{}, false
	}
	if exponent != 0 {
		digits, point := n.whole+n.fraction, len(n.whole)+exponent
		digits = zeros(-point) + digits + zeros(point-len(digits))
		point = max(point, 0)
		n.whole, n.fraction = strings.TrimLeft(digits[:point], "0"), digits[point:]
	}
	return n, true
}

func zeros(n int) string { return strings.Repeat("0", max(n, 0)) }

// scaled drops or adds fractional digits. Db2 truncates; it does not round.
func (n number) scaled(scale int) number {
	if len(n.fraction) != scale {
		n.fraction = n.fraction[:min(scale, len(n.fraction))] + zeros(scale-len(n.fraction))
	}
	return n
}

// format writes the number. lead stands for an empty whole part before the point.
func (n number) format(lead, point string) string {
	sign := ""
	if n.negative && (n.whole != "" || strings.Trim(n.fraction, "0") != "") {
		sign = "-"
	}
	if n.fraction == "" {
		return sign + cmp.Or(n.whole, "0")
	}
	return sign + cmp.Or(n.whole, lead) + point + n.fraction
}

func (n number) String() string { return n.format("0", ".") }

func (n number) compare(m number) int {
	if n.negative != m.negative {
		if n.negative {
			return -1
		}
		return 1
	}
	c := cmp.Compare(len(n.whole), len(m.whole))
	if c == 0 {
		c = strings.Compare(n.whole, m.whole)
	}
	if c == 0 {
		c = strings.Compare(strings.TrimRight(n.fraction, "0"), strings.TrimRight(m.fraction, "0"))
	}
	if n.negative {
		return -c
	}
	return c
}

// CompareDecimal orders stored decimals of any scale.
func CompareDecimal(a, b string) int { return splitNumber(a).compare(splitNumber(b)) }

// specials ranks DECFLOAT's values that are no numbers; numbers rank zero.
var specials = map[string]int{"-NaN": -3, "-sNaN": -2, "-Infinity": -1, "Infinity": 1, "sNaN": 2, "NaN": 3}

// CompareDecFloat orders stored DECFLOAT values.
func CompareDecFloat(a, b string) int {
	if specials[a] != 0 || specials[b] != 0 {
		return cmp.Compare(specials[a], specials[b])
	}
	x, _ := parseNumber(a)
	y, _ := parseNumber(b)
	return CompareDecimal(x.String(), y.String())
}

// toDecFloat rounds to the precision, half to even, and writes very large and
// very small numbers with an exponent.
func toDecFloat(s string, precision int) (Value, error) {
	for name := range specials {
		if word := strings.TrimPrefix(strings.TrimSpace(s), "+"); strings.EqualFold(word, name) || strings.EqualFold(word+"inity", name) {
			return name, nil
		}
	}
	n, ok := parseNumber(s)
	if !ok {
		return nil, errNotNumber
	}
	digits, exponent := strings.TrimLeft(n.whole+n.fraction, "0"), -len(n.fraction)
	if extra := len(digits) - precision; precision > 0 && extra > 0 {
		kept, _ := new(big.Int).SetString(digits[:precision], 10)
		if c := strings.Compare(digits[precision:], "5"+zeros(extra-1)); c > 0 || c == 0 && kept.Bit(0) == 1 {
			kept.Add(kept, big.NewInt(1))
		}
		digits, exponent = kept.String(), exponent+extra
	}
	sign, adjusted := "", exponent+len(digits)-1
	if n.negative {
		sign = "-"
	}
	if precision == 16 && adjusted > 384 || adjusted > 6144 {
		return nil, errOverflow
	}
	if digits == "" || exponent <= 0 && adjusted >= -6 {
		n, _ = parseNumber(sign + "0" + digits + "E" + strconv.Itoa(exponent))
		return n.String(), nil
	}
	mantissa := strings.TrimSuffix(digits[:1]+"."+strings.TrimRight(digits[1:], "0"), ".")
	return sign + mantissa + strings.Replace("E+"+strconv.Itoa(adjusted), "+-", "-", 1), nil
}

var (
	errNotNumber = Errorf(-420, "22018", "character in CAST argument is not valid")
	errOverflow  = Errorf(-802, "22003", "numeric overflow")
	errDivide    = Errorf(-802, "22012", "division by zero")
)

// numberText gives the digits of a stored number, or the text that claims to be one.
func numberText(v Value) (string, error) {
	switch v := v.(type) {
	case int64:
		return strconv.FormatInt(v, 10), nil
	case float64:
		return strconv.FormatFloat(v, 'G', -1, 64), nil
	case string:
		return v, nil
	}
	return "", errBadDecimal
}

func toNumber(v Value) (number, error) {
	s, err := numberText(v)
	if err != nil {
		return number{}, err
	}
	n, ok := parseNumber(s)
	if !ok {
		return n, errNotNumber
	}
	return n, nil
}

// Arithmetic computes a op b, for op one of + - * / %, exactly, as a value of the result type.
func Arithmetic(op byte, a, b Value, result Type) (Value, error) {
	if x, y, ok := smallIntegers(a, b); ok && result.Class() == Integer && (y != 0 || op != '/' && op != '%') {
		return integerArithmetic(op, x, y), nil
	}
	var operands [2]big.Rat
	scale := 0
	for i, v := range []Value{a, b} {
		n, err := toNumber(v)
		if err != nil {
			return nil, err
		}
		operands[i].SetString(n.String())
		scale += len(n.fraction)
	}
	x, y := &operands[0], &operands[1]
	switch op {
	case '+':
		x.Add(x, y)
	case '-':
		x.Sub(x, y)
	case '*':
		x.Mul(x, y)
	default:
		if y.Sign() == 0 {
			return nil, errDivide
		}
		q := new(big.Rat).Quo(x, y)
		if op == '%' {
			q.SetInt(new(big.Int).Quo(q.Num(), q.Denom()))
			x.Sub(x, q.Mul(q, y))
		} else {
			x, scale = q, scale+70
		}
	}
	text := x.FloatString(scale)
	if op == '/' {
		text = strings.TrimRight(text, "0")
	}
	return Convert(text, Type{Name: "DECFLOAT"}, result, Cast)
}

// smallIntegers reports whether no operation on a and b can overflow.
func smallIntegers(a, b Value) (x, y int64, ok bool) {
	x, xok := a.(int64)
	y, yok := b.(int64)
	return x, y, xok && yok && min(x, y) > math.MinInt32 && max(x, y) < math.MaxInt32
}

func integerArithmetic(op byte, x, y int64) int64 {
	switch op {
	case '+':
		return x + y
	case '-':
		return x - y
	case '*':
		return x * y
	case '/':
		return x / y
	}
	return x % y
}
