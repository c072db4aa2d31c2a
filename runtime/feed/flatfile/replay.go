package flatfile

import (
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"maps"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// After dmterminate, CDC starts again from its last bookmark, and its new files
// repeat the end of the old ones. Records have no number, so a replay is known
// by its content alone: by a digest that runs over every applied change.
const (
	// tailChanges is how far back a replay may start at any change, and
	// tailFiles how far back at the first change of a file.
	tailChanges = 1000
	tailFiles   = 64
)

// digester digests changes, whatever their spelling in a file.
type digester struct {
	// keyed is nil unless the table has a mask.
	keyed hash.Hash
	text  []byte
}

func (d *digester) of(e *ccd.Entry) uint64 {
	d.text = d.text[:0]
	add := func(text string) { d.text = append(binary.AppendUvarint(d.text, uint64(len(text))+1), text...) }
	for _, text := range []string{string(e.Op), e.At.String(), e.Origin.Transaction, e.Origin.User} {
		add(text)
	}
	for _, image := range []value.Image{e.Before, e.After} {
		for _, c := range image {
			if c.Null {
				d.text = append(d.text, 0)
			} else {
				add(c.Text)
			}
		}
	}
	if d.keyed != nil {
		d.keyed.Reset()
		d.keyed.Write(d.text)
		d.text = d.keyed.Sum(d.text[:0])
	}
	sum := sha256.Sum256(d.text)
	return binary.BigEndian.Uint64(sum[:])
}

// point is a number of changes, and their running digest.
type point struct {
	N   int64
	Sum uint64
}

func (p point) then(change uint64) point {
	sum := (p.Sum ^ change) * 0x9e3779b97f4a7c15
	return point{p.N + 1, sum ^ sum>>32}
}

// memory is what a receipt keeps of the applied changes.
type memory struct {
	// End is the point after the last, and At and Transaction are the last one's.
	End         point
	At          value.Timestamp
	Transaction string
	// Tail holds the sums of the points that lead up to End, in 8 bytes each.
	Tail []byte
	// Starts holds the points before and after the first change of each file.
	Starts []point
	// Replay is how far a replay has come that has not yet reached End.
	Replay *point
}

func (m *memory) add(e *ccd.Entry, change uint64, startsFile bool) {
	next := m.End.then(change)
	if startsFile {
		m.Starts = append(m.Starts[max(0, len(m.Starts)-2*(tailFiles-1)):], m.End, next)
	}
	m.Tail = binary.BigEndian.AppendUint64(m.Tail[max(0, len(m.Tail)-8*(tailChanges-1)):], m.End.Sum)
	m.End, m.At, m.Transaction = next, e.At, e.Origin.Transaction
}

// search finds out how many of a file's first changes repeat the applied ones.
type search struct {
	*memory
	known map[int64]uint64
	// oldest is the first point of the tail.
	oldest point
	seen   int64
	// past is true if the file's first change cannot have come after the last applied one.
	past bool
	runs []run
	// repeats is the longest run that has reached End. It is final if that was the replay under way.
	repeats int64
	final   bool
}

// run is a guess at where in the applied changes the file has got to.
type run struct {
	point
	// resumed goes on with the replay under way. unanchored began inside the file.
	resumed, unanchored bool
}

func (m *memory) search() *search {
	s := &search{memory: m, known: map[int64]uint64{m.End.N: m.End.Sum}}
	s.oldest.N = m.End.N - int64(len(m.Tail)/8)
	for i := range len(m.Tail) / 8 {
		s.known[s.oldest.N+int64(i)] = binary.BigEndian.Uint64(m.Tail[8*i:])
	}
	s.oldest.Sum = s.known[s.oldest.N]
	for _, p := range m.Starts {
		s.known[p.N] = p.Sum
	}
	if m.Replay != nil {
		s.runs = append(s.runs, run{point: *m.Replay, resumed: true})
	}
	for _, n := range slices.Sorted(maps.Keys(s.known)) {
		if _, checked := s.known[n+1]; checked {
			s.runs = append(s.runs, run{point: point{n, s.known[n]}})
		}
	}
	return s
}

func (s *search) see(e *ccd.Entry, change uint64) {
	switch id := e.Origin.Transaction; {
	case s.seen == 0:
		// Work outside commitment control has transaction 0.
		s.past = e.At.Sub(s.At) < 0 || id != "" && id != "0" && id != s.Transaction
	case s.past && s.oldest.N > 0:
		// A replay from before the tail still has to pass through all of it.
		s.runs = append(s.runs, run{point: s.oldest, unanchored: true})
	}
	s.seen++
	alive := s.runs[:0]
	for _, r := range s.runs {
		r.point = r.then(change)
		switch sum, checked := s.known[r.N]; {
		case checked && sum != r.Sum:
		case r.N < s.End.N:
			alive = append(alive, r)
		case !s.final:
			s.repeats, s.final = s.seen, r.resumed
		}
	}
	s.runs = alive
}

// verdict gives the number of changes to drop and, if that is the whole file
// and the replay has further to go, how far it has come.
//
// Dropping a run that reaches End cannot harm a mirror: it would leave its rows
// as they are. One that stops short could, as in "insert, delete" and then the
// same insert within a second. So it is dropped only if it belongs to the past.
func (s *search) verdict() (repeats int64, replay *point) {
	for _, r := range s.runs {
		if !s.final && !r.unanchored && (r.resumed || s.past) {
			return s.seen, &r.point
		}
	}
	return s.repeats, nil
}
