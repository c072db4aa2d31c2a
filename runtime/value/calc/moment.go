package calc

import (
	"strings"

	"github.com/ccdgen/ccdgen/runtime/value"
)

// Moment is a date, a time or a timestamp. The generator knows which, and never mixes them.
type Moment struct {
	state
	// iso is as the String of value.Date, Time or Timestamp. It has a fixed width, so it sorts by time.
	iso string
}

const (
	dateWidth = len("2024-01-31")
	timeWidth = len("23:59:59")
	// secondsEnd is where a timestamp's fraction starts.
	secondsEnd = dateWidth + 1 + timeWidth
)

// MomentOf is a constant, as the String of value.Date, Time or Timestamp spells it.
func MomentOf(iso string) Moment { return Moment{iso: iso} }

// Equal is =.
func (m Moment) Equal(n Moment) Truth { return Truth{m.with(n.state), m.iso == n.iso} }

// NotEqual is <>.
func (m Moment) NotEqual(n Moment) Truth { return m.Equal(n).Not() }

// Less is <.
func (m Moment) Less(n Moment) Truth { return Truth{m.with(n.state), m.iso < n.iso} }

// Greater is >.
func (m Moment) Greater(n Moment) Truth { return n.Less(m) }

// AtLeast is >=.
func (m Moment) AtLeast(n Moment) Truth { return m.Less(n).Not() }

// AtMost is <=.
func (m Moment) AtMost(n Moment) Truth { return n.Less(m).Not() }

// decode reads t as a source's cell is read.
func (t Text) decode(read func(*value.Decoder) string) Moment {
	if t.absent() {
		return Moment{state: t.state}
	}
	var d value.Decoder
	d.Reset(value.Image{{Text: t.s}})
	iso := value.Nullable(&d, read(&d))
	if _, err := d.Err(); err != nil {
		return Moment{state: failed(err)}
	}
	return Moment{state{null: !iso.Valid}, iso.V}
}

// LegacyDate reads digits in a layout such as CYYMMDD. Zero and blanks are NULL.
func (t Text) LegacyDate(layout string) Moment {
	return t.decode(func(d *value.Decoder) string { return d.LegacyDate(layout).String() })
}

// LegacyTime reads digits in the layout HHMMSS or HHMM.
func (t Text) LegacyTime(layout string) Moment {
	return t.decode(func(d *value.Decoder) string { return d.LegacyTime(layout).String() })
}

func isDigits(s string, count int) bool {
	return len(s) == count && strings.Trim(s, "0123456789") == ""
}

// Date reads 2024-01-31, 20240131, Db2's 2024031, or the date of a timestamp. Zeros and blanks are NULL.
func (t Text) Date() Moment {
	switch s := strings.Trim(t.s, " "); {
	case s == "" || isDigits(s, 8):
		return t.LegacyDate("YYYYMMDD")
	case isDigits(s, 7):
		return t.LegacyDate("YYYYDDD")
	case len(s) > dateWidth:
		return t.Timestamp().Date()
	}
	return t.decode(func(d *value.Decoder) string { return d.Date().String() })
}

// Time reads 23:59:59, 23.59.59, 235959, or the time of a timestamp.
func (t Text) Time() Moment {
	switch s := strings.Trim(t.s, " "); {
	case isDigits(s, 6):
		return t.LegacyTime("HHMMSS")
	case len(s) > dateWidth:
		return t.Timestamp().Time()
	}
	return t.decode(func(d *value.Decoder) string { return d.Time().String() })
}

// Timestamp reads Db2's and ISO's forms, 20240131235959, or a date alone. A zero date and blanks are NULL.
func (t Text) Timestamp() Moment {
	switch s := strings.Trim(t.s, " "); {
	case isDigits(s, 14):
		return Text{state: t.state, s: s[:8]}.Date().At(TextOf(s[8:]).Time())
	case len(s) <= dateWidth:
		return t.Date().At(MomentOf("00:00:00"))
	}
	return t.decode(func(d *value.Decoder) string { return d.Timestamp(6).String() })
}

// At joins a date and a time into a timestamp. As in any timestamp, 24:00:00 becomes the end of the same day.
// Without a date the time does not count, since a program that leaves the one blank leaves the other too.
func (m Moment) At(clock Moment) Moment {
	if m.absent() {
		return Moment{state: m.state}
	}
	joined := Text{state: m.with(clock.state), s: m.iso + " " + clock.iso}
	return joined.decode(func(d *value.Decoder) string { return d.Timestamp(6).String() })
}

// Date is the date of a timestamp.
func (m Moment) Date() Moment { return Moment{m.state, m.Text().part(0, dateWidth).s} }

// Time is the time of a timestamp.
func (m Moment) Time() Moment { return Moment{m.state, m.Text().part(dateWidth+1, secondsEnd).s} }

// Timestamp is a cast of a timestamp to one with so many fractional digits.
func (m Moment) Timestamp(precision int) Moment {
	return m.Text().decode(func(d *value.Decoder) string { return d.Timestamp(precision).String() })
}

// Text is the moment in ISO's form.
func (m Moment) Text() Text { return Text{state: m.state, s: m.iso} }

// Format spells the moment by a layout in which Y, M and D stand for digits of
// the date, and h, m, s and f for digits of the time and its fraction.
func (m Moment) Format(layout string) Text {
	if m.absent() {
		return Text{state: m.state}
	}
	own := "YYYY-MM-DD hh:mm:ss.ffffff"
	if len(m.iso) == timeWidth {
		own = "hh:mm:ss"
	}
	spelled := []byte(layout)
	for i := range spelled {
		if letter := layout[i : i+1]; strings.Contains("YMDhmsf", letter) {
			spelled[i] = m.iso[strings.Index(own, letter)+strings.Count(layout[:i], letter)]
		}
	}
	return TextOf(string(spelled))
}

// Put makes m the next cell of d, which has the given position.
func (m Moment) Put(d *value.Decoder, at int) { m.put(d, at, m.iso) }
