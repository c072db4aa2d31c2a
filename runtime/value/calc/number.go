package calc

import (
	"errors"
	"math/big"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/value"
)

// Number is an exact number. A quotient is kept as a fraction, so nothing is rounded on the way.
type Number struct {
	state
	// read is the value unless worked is set. Numbers that are only compared never need more.
	read   value.Decimal
	worked *big.Rat
}

var (
	errZero     = errors.New("is divided by zero")
	errOverflow = errors.New("is too large for its type")
	errPlaces   = errors.New("has more fractional digits than MySQL holds, and no ROUND or TRUNCATE says how to drop them")
	errNumber   = errors.New("is cast to a number, and is none")
	errRoom     = errors.New("is cast to text that is too short for it")
)

// NumberOf is a constant. It panics on bad digits.
func NumberOf(digits string) Number { return Number{read: value.MustDecimal(digits)} }

func fromInt(s state, i int) Number {
	return Number{state: s, read: value.MustDecimal(strconv.Itoa(i))}
}

// rat gives the value, which the caller must not change.
func (n Number) rat() *big.Rat {
	if n.worked != nil {
		return n.worked
	}
	whole, fraction, _ := strings.Cut(n.read.String(), ".")
	digits, _ := new(big.Int).SetString(whole+fraction, 10) // a Decimal has only digits
	return new(big.Rat).SetFrac(digits, power(len(fraction)).Num())
}

// power is 10 to the power of e.
func power(e int) *big.Rat {
	if e < 0 {
		p := power(-e)
		return p.Inv(p)
	}
	return new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(e)), nil))
}

// count gives a whole number that is a position or a length. One past any text's length stands for all such.
func (n Number) count() int {
	const far = 1 << 29
	whole := n.rat().Num()
	if !whole.IsInt64() {
		return whole.Sign() * far
	}
	return int(max(-far, min(far, whole.Int64())))
}

func (n Number) compare(m Number) int {
	if n.worked == nil && m.worked == nil {
		return n.read.Compare(m.read)
	}
	return n.rat().Cmp(m.rat())
}

// Equal is =.
func (n Number) Equal(m Number) Truth { return Truth{n.with(m.state), n.compare(m) == 0} }

// NotEqual is <>.
func (n Number) NotEqual(m Number) Truth { return n.Equal(m).Not() }

// Less is <.
func (n Number) Less(m Number) Truth { return Truth{n.with(m.state), n.compare(m) < 0} }

// Greater is >.
func (n Number) Greater(m Number) Truth { return m.Less(n) }

// AtLeast is >=.
func (n Number) AtLeast(m Number) Truth { return n.Less(m).Not() }

// AtMost is <=.
func (n Number) AtMost(m Number) Truth { return m.Less(n).Not() }

// Plus is +.
func (n Number) Plus(m Number) Number {
	return Number{state: n.with(m.state), worked: new(big.Rat).Add(n.rat(), m.rat())}
}

// Minus is -.
func (n Number) Minus(m Number) Number { return n.Plus(m.Negate()) }

// Times is *.
func (n Number) Times(m Number) Number {
	return Number{state: n.with(m.state), worked: new(big.Rat).Mul(n.rat(), m.rat())}
}

// Over is /, with nothing dropped.
func (n Number) Over(m Number) Number {
	if s := n.with(m.state); s.absent() {
		return Number{state: s}
	}
	divisor := m.rat()
	if divisor.Sign() == 0 {
		return Number{state: failed(errZero)}
	}
	return Number{worked: new(big.Rat).Quo(n.rat(), divisor)}
}

// Mod is MOD. The remainder has the sign of n.
func (n Number) Mod(m Number) Number { return n.Minus(n.Over(m).Truncate(0).Times(m)) }

// Negate is a minus sign.
func (n Number) Negate() Number { return Number{state: n.state, worked: new(big.Rat).Neg(n.rat())} }

// Abs is ABS.
func (n Number) Abs() Number { return Number{state: n.state, worked: new(big.Rat).Abs(n.rat())} }

// Truncate is TRUNCATE: it drops the digits after so many places.
func (n Number) Truncate(places int) Number {
	unit := power(places)
	r := new(big.Rat).Mul(n.rat(), unit)
	r.SetInt(new(big.Int).Quo(r.Num(), r.Denom()))
	return Number{state: n.state, worked: r.Quo(r, unit)}
}

// Round is ROUND: a half goes away from zero.
func (n Number) Round(places int) Number {
	half := big.NewRat(int64(n.rat().Sign()), 2)
	return n.Plus(Number{worked: half.Quo(half, power(places))}).Truncate(places)
}

// Floor is FLOOR.
func (n Number) Floor() Number {
	r := n.rat()
	return Number{state: n.state, worked: new(big.Rat).SetInt(new(big.Int).Div(r.Num(), r.Denom()))}
}

// Ceiling is CEILING.
func (n Number) Ceiling() Number { return n.Negate().Floor().Negate() }

// SmallInt is a cast to SMALLINT.
func (n Number) SmallInt() Number { return n.integer(16) }

// Integer is a cast to INTEGER.
func (n Number) Integer() Number { return n.integer(32) }

// BigInt is a cast to BIGINT.
func (n Number) BigInt() Number { return n.integer(64) }

func (n Number) integer(bits int) Number {
	n = n.Truncate(0)
	whole := n.worked.Num()
	sign := whole.Int64() >> (bits - 1)
	return n.failUnless(whole.IsInt64() && (sign == 0 || sign == -1), errOverflow)
}

// Decimal is a cast to DECIMAL.
func (n Number) Decimal(precision, scale int) Number {
	n = n.Truncate(scale)
	return n.failUnless(n.Abs().worked.Cmp(power(precision-scale)) < 0, errOverflow)
}

// Exact is n, or a fault if it has digits after so many places.
func (n Number) Exact(places int) Number {
	return n.failUnless(new(big.Rat).Mul(n.rat(), power(places)).IsInt(), errPlaces)
}

func (n Number) failUnless(ok bool, err error) Number {
	if ok || n.absent() {
		return n
	}
	return Number{state: failed(err)}
}

// Text spells n as Db2 does: with scale fractional digits, and no zero before the point.
func (n Number) Text(scale int) Text {
	s := n.rat().FloatString(scale)
	if strings.HasPrefix(s, "0.") || strings.HasPrefix(s, "-0.") {
		s = strings.Replace(s, "0.", ".", 1)
	}
	return Text{state: n.state, s: s}
}

// Digits is DIGITS: no sign and no point, and zeros in front up to the precision.
func (n Number) Digits(precision, scale int) Text {
	n = n.Decimal(precision, scale)
	s := n.Abs().Times(Number{worked: power(scale)}).worked.Num().String()
	return Text{state: n.state, s: strings.Repeat("0", max(0, precision-len(s))) + s}
}

// Put makes n the next cell of d, which has the given position. It never rounds.
func (n Number) Put(d *value.Decoder, at int) {
	if n.worked == nil {
		n.put(d, at, n.read.String())
		return
	}
	places, ends := n.worked.FloatPrec()
	n.failUnless(ends, errPlaces).put(d, at, n.worked.FloatString(places))
}
