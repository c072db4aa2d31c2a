// Package queue names the applied rows of a change table that has an identity
// column, and prunes exactly those.
package queue

import (
	"context"
	"database/sql/driver"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// runsPerStatement keeps a prune well within what a small machine prepares quickly.
const runsPerStatement = 200

// Row tells a change row from any that later gets its number.
type Row struct {
	Sequence int64
	// Stamp is its timestamp, as the source spells it.
	Stamp string
	Sum   uint32
}

// Summer makes checksums. Its zero value is ready.
type Summer struct {
	// Masked holds the positions of the cells that are left out. A receipt
	// is stored, and a short value could be worked out from its checksum.
	Masked []int

	text []byte
}

// MaskedOf gives the positions of a table's masked columns.
func MaskedOf(t *ccd.Table) (positions []int) {
	for i, c := range t.Source.Columns {
		if c.Masked {
			positions = append(positions, i)
		}
	}
	return positions
}

// Sum gives the checksum of a change row.
func (s *Summer) Sum(stamp, code string, cells value.Image) uint32 {
	s.text = append(append(s.text[:0], stamp...), code...)
	for i, cell := range cells {
		if !slices.Contains(s.Masked, i) {
			s.text = append(append(s.text, cell.Text...), 0)
		}
	}
	return crc32.ChecksumIEEE(s.text)
}

// Taken is the part of a receipt that names rows.
type Taken struct {
	Runs []Run `json:"runs,omitempty"`
	// Sums holds four bytes of checksum for each row, in order.
	Sums []byte `json:"sums,omitempty"`
}

// Run is an unbroken run of sequence numbers. Its timestamps tell its
// rows from those that get the same numbers after the table is re-created.
type Run struct {
	First    int64  `json:"first"`
	Last     int64  `json:"last"`
	Earliest string `json:"earliest"`
	Latest   string `json:"latest"`
}

// Add takes the next row. A run breaks at every hole in the numbers, where a late commit may yet land.
func (t *Taken) Add(row Row) {
	if n := len(t.Runs); n == 0 || row.Sequence > t.Runs[n-1].Last+1 {
		t.Runs = append(t.Runs, Run{First: row.Sequence, Earliest: row.Stamp, Latest: row.Stamp})
	}
	run := &t.Runs[len(t.Runs)-1]
	run.Last, run.Earliest, run.Latest = row.Sequence, min(run.Earliest, row.Stamp), max(run.Latest, row.Stamp)
	t.Sums = binary.BigEndian.AppendUint32(t.Sums, row.Sum)
}

// Rows counts them.
func (t Taken) Rows() int { return len(t.Sums) / 4 }

// Equal reports whether both name the same rows.
func (t Taken) Equal(other Taken) bool {
	return slices.Equal(t.Runs, other.Runs) && slices.Equal(t.Sums, other.Sums)
}

// Left gives the rows that an interrupted prune has left. It may have been long
// ago, so each is known by its checksum and not by its number alone. foreign
// reports another row under one of the numbers. scan reads the queue in order, up to bound.
func (t Taken) Left(scan func(bound int64, each func(Row)) error) (left Taken, foreign bool, err error) {
	sums := make(map[int64]uint32, t.Rows())
	rest := t.Sums
	for _, run := range t.Runs {
		for sequence := run.First; sequence <= run.Last && len(rest) >= 4; sequence++ {
			sums[sequence], rest = binary.BigEndian.Uint32(rest), rest[4:]
		}
	}
	err = scan(t.Runs[len(t.Runs)-1].Last, func(row Row) {
		sum, applied := sums[row.Sequence]
		if applied && sum == row.Sum {
			left.Add(row)
		}
		foreign = foreign || applied && sum != row.Sum
	})
	return left, foreign, err
}

// Prune deletes the rows, and gives how many it found. The statement
// has a list of :first, :last, :earliest and :latest, and may have :subscriber.
func (t Taken) Prune(ctx context.Context, src ccd.Source, s *ccd.Statement) (pruned int64, err error) {
	for runs := range slices.Chunk(t.Runs, runsPerStatement) {
		n, err := src.Exec(ctx, s, ccd.Args{Items: len(runs), Value: func(marker string, i int) driver.Value {
			switch marker {
			case "first":
				return runs[i].First
			case "last":
				return runs[i].Last
			case "earliest":
				return runs[i].Earliest
			case "latest":
				return runs[i].Latest
			}
			return src.Subscriber()
		}})
		if err != nil {
			return 0, err
		}
		pruned += n
	}
	return pruned, nil
}

// Age is the time from a change to now, a reading of the source's clock.
func Age(changed value.Timestamp, now value.Cell) time.Duration {
	t, err := value.ParseTimestamp(now.Text)
	if err != nil {
		return 0
	}
	return max(0, t.Sub(changed))
}

// KeepsHistory reports whether a table's changes are kept as such, so that no re-read can stand in for one.
func KeepsHistory(t *ccd.Table) bool {
	return slices.ContainsFunc(t.Outputs(), func(output *ccd.Table) bool {
		_, isCopy := output.Shape.(ccd.Copy)
		return !isCopy
	})
}
