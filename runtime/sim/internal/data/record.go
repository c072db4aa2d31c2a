package data

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// lobField is the room that the pointer to a large object takes in a record.
const lobField = 32

// Representable gives text as a column of the type can hold it.
func Representable(s string, t Type) string {
	if p := t.page(); p != nil {
		return t.storedPad(p.representable(s))
	}
	return s
}

func appendEBCDIC(record []byte, s string, ccsid int) []byte {
	return page(ccsid).appendText(record, s, false)
}

// AppendField adds a stored value to a record image. A NULL takes up its field's
// room too. format is that of a DDS date or time, or empty.
func AppendField(record []byte, v Value, t Type, format string) []byte {
	if v == nil {
		// No type lacks a default.
		v, _ = t.Zero("0001-01-01-00.00.00.000000000000")
	}
	s, _ := v.(string)
	if bad, ok := v.([]byte); ok {
		return append(record, bad...)
	}
	switch t.Name {
	case "BOOLEAN":
		return append(record, 0xF0|byte(v.(int64)))
	case "SMALLINT", "INTEGER", "BIGINT":
		n, whole := v.(int64)
		if !whole {
			n, _ = strconv.ParseInt(strings.Replace(splitNumber(s).scaled(t.Scale).String(), ".", "", 1), 10, 64)
		}
		var field [8]byte
		binary.BigEndian.PutUint64(field[:], uint64(n))
		return append(record, field[8-t.Size():]...)
	case "DECIMAL", "NUMERIC":
		record, _ = hex.AppendDecode(record, []byte(decimalHex(splitNumber(s).scaled(t.Scale), t)))
		return record
	case "REAL":
		return binary.BigEndian.AppendUint32(record, math.Float32bits(float32(v.(float64))))
	case "DOUBLE":
		return binary.BigEndian.AppendUint64(record, math.Float64bits(v.(float64)))
	case "DATE":
		return appendEBCDIC(record, dateText(s, format), 37)
	case "TIME":
		return appendEBCDIC(record, timeText(s, format), 37)
	case "TIMESTAMP":
		return appendEBCDIC(record, strings.TrimSuffix(s[:20+t.Scale], "."), 37)
	case "DECFLOAT":
		return append(record, make([]byte, t.Size())...)
	case "CHAR", "VARCHAR", "GRAPHIC", "VARGRAPHIC", "BINARY", "VARBINARY", "ROWID":
		return appendString(record, s, t)
	}
	return append(record, make([]byte, lobField)...)
}

// appendString writes a varying field as its length, in the type's units, and then its full room.
func appendString(record []byte, s string, t Type) []byte {
	if !t.Fixed() {
		_, n := t.Cut(s, t.Length)
		record = binary.BigEndian.AppendUint16(record, uint16(n))
	}
	end := len(record) + t.Size()
	switch p := t.page(); {
	case p != nil:
		record = p.appendText(record, s, false)
	case t.Graphic():
		record = append(record, encode(s, t)...)
	default:
		record = append(record, s...)
	}
	return append(record, make([]byte, end-len(record))...)
}

// dateText writes a stored date in a DDS format. The short ones drop the century.
func dateText(s, format string) string {
	year, month, day := s[:4], s[5:7], s[8:]
	short := func(parts ...string) string { return strings.Join(parts, "/") }
	switch format {
	case "USA":
		return month + "/" + day + "/" + year
	case "EUR":
		return day + "." + month + "." + year
	case "MDY":
		return short(month, day, year[2:])
	case "DMY":
		return short(day, month, year[2:])
	case "YMD":
		return short(year[2:], month, day)
	case "JUL":
		at, _ := time.Parse(time.DateOnly, s)
		return short(year[2:], fmt.Sprintf("%03d", at.YearDay()))
	}
	return s
}

// timeText writes a stored time in a DDS format. In *USA, 12:00 AM ends a day and 00:00 AM starts one.
func timeText(s, format string) string {
	switch format {
	case "JIS", "HMS":
		return strings.ReplaceAll(s, ".", ":")
	case "USA":
		hour, _ := strconv.Atoi(s[:2])
		half := "AM"
		if hour >= 12 && hour < 24 {
			half = "PM"
		}
		if s[:5] != "00.00" {
			hour = (hour+11)%12 + 1
		}
		return fmt.Sprintf("%02d:%s %s", hour, s[3:5], half)
	}
	return s
}
