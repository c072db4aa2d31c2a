package value

import (
	"errors"
	"regexp"
	"sync"
	"time"
	_ "time/tzdata" // containers and Windows have no zone files
)

// The range of MySQL's TIMESTAMP, in seconds since 1970.
const (
	firstInstant = 1
	lastInstant  = 1<<31 - 1
)

var (
	errZone    = errors.New("is no time zone")
	errNoZone  = &Fault{what: "is in a time zone that this machine does not know", Remedy: "Correct the spelling of zone in ccdgen.yaml"}
	errSkipped = misfit("is a time that its zone skips", "Correct zone in ccdgen.yaml")
	errEpoch   = misfit("is outside 1970 to 2038, which its MySQL TIMESTAMP holds", "Name the value under null_if in ccdgen.yaml, or make the MySQL column a DATETIME")

	zoneOffset = regexp.MustCompile(`^([-+])(0\d|1[0-4]):([0-5]\d)$`)
	// zones holds each *time.Location by its name.
	zones sync.Map
)

// LoadZone finds a time zone by an IANA name or an offset such as +01:00.
func LoadZone(name string) (*time.Location, error) {
	if zone, known := zones.Load(name); known {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if m := zoneOffset.FindStringSubmatch(name); m != nil {
		east := number(m[2])*3600 + number(m[3])*60
		if m[1] == "-" {
			east = -east
		}
		zone, err = time.FixedZone(name, east), nil
	}
	// These would be whatever zone the machine has.
	if err != nil || name == "" || name == "Local" || name == "localtime" {
		return nil, errZone
	}
	zones.Store(name, zone)
	return zone, nil
}

// UTC gives the time in UTC at which a zone's clocks showed t, for a TIMESTAMP
// column. If they showed it twice, that is the earlier.
func (d *Decoder) UTC(t Timestamp, zone string) Timestamp {
	place, err := LoadZone(zone)
	if err != nil {
		d.check(errNoZone)
		return t
	}
	const day = 24 * time.Hour
	shown := t.asUTC()
	// Clocks that show a time twice were further ahead the day before, so that offset gives the earlier.
	for _, near := range [...]time.Duration{-day, 0, day} {
		_, east := shown.Add(near).In(place).Zone()
		instant := shown.Add(-time.Duration(east) * time.Second)
		if _, then := instant.In(place).Zone(); then == east {
			d.require(firstInstant <= instant.Unix() && instant.Unix() <= lastInstant, errEpoch)
			return timestampOf(instant)
		}
	}
	d.require(false, errSkipped)
	return t
}

// In gives what a zone's clocks showed at the time t in UTC. It is the inverse of Decoder.UTC.
func (t Timestamp) In(zone string) Timestamp {
	place, err := LoadZone(zone)
	if err != nil {
		return t // and Decoder.UTC refuses it
	}
	return timestampOf(t.asUTC().In(place))
}

func timestampOf(t time.Time) Timestamp {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	return Timestamp{Date{int16(year), uint8(month), uint8(day)}, Time{uint8(hour), uint8(minute), uint8(second)}, int32(t.Nanosecond() / 1000)}
}
