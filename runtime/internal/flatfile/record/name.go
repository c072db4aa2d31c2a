package record

import (
	"fmt"
	"regexp"
	"strconv"
	"time"
)

// Name is the name of a data file, such as STAFF.D2010293.T132356562.
type Name struct {
	Table string
	// Stamp is the year, the day of the year and hhmmssSSS, in UTC. It sorts as text.
	Stamp string
	// Open is true for a file that is still being written, which has @ in place of D.
	Open bool
	// Records is the count at the end of the name, or 0.
	Records int64
	// Extra is whatever follows. A name that has any is not a data file's.
	Extra string
}

var dataName = regexp.MustCompile(`(?is)^(.+)[._]([D@])(\d{7})[._]T(\d{9})(?:[._]R(\d{1,18}))?(.*)$`)

// ParseName reads a name whose parts are joined by full stops or underscores.
func ParseName(file string) (Name, bool) {
	m := dataName.FindStringSubmatch(file)
	if m == nil {
		return Name{}, false
	}
	records, _ := strconv.ParseInt(m[5], 10, 64) // 0 if there is no count
	return Name{Table: m[1], Stamp: m[3] + m[4], Open: m[2] == "@", Records: records, Extra: m[6]}, true
}

// Stamp gives a time as a Name holds it.
func Stamp(t time.Time) string {
	return fmt.Sprintf("%s%03d", t.UTC().Format("2006002150405"), t.Nanosecond()/1e6)
}

// String gives the name with full stops.
func (n Name) String() string {
	state, count, day := "D", "", min(7, len(n.Stamp))
	if n.Open {
		state = "@"
	}
	if n.Records > 0 {
		count = fmt.Sprintf(".R%06d", n.Records)
	}
	return n.Table + "." + state + n.Stamp[:day] + ".T" + n.Stamp[day:] + count + n.Extra
}

// StoppedName is the name of the flag which says that a table's capture has ended.
func StoppedName(table string) string { return table + ".STOPPED" }
