// Package progress shows a person how far long work has come.
package progress

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

// Board shows the work in hand: on a terminal a bar for each piece, and elsewhere a line now and then.
type Board struct {
	mu  sync.Mutex
	out io.Writer
	// width is that of the terminal, or zero if out is none.
	width int
	bars  []*Bar
	// drawn counts the lines that the next draw replaces.
	drawn int
	shown time.Time
	// throttled is true while the work waits.
	throttled bool
}

// Bar is one table that is being read.
type Bar struct {
	name        string
	done, total int64
	sweeping    bool
	// started and from are where this process took over, for the time left.
	started time.Time
	from    int64
}

const (
	// BarEvery is how often bars are drawn at most.
	BarEvery  = 100 * time.Millisecond
	lineEvery = 10 * time.Second
	barCells  = 20
	mostBars  = 16
)

// NewBoard gives an empty board. Its methods are safe from any goroutine.
func NewBoard(out io.Writer) *Board {
	b := &Board{out: out, shown: time.Now()}
	if f, ok := out.(*os.File); ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" {
		b.width, _, _ = term.GetSize(int(f.Fd()))
		if b.width <= 0 {
			b.width = 80
		}
	}
	return b
}

// Add shows a bar, of which done is behind it already.
func (b *Board) Add(name string, done, total int64) *Bar {
	one := &Bar{name: name, done: done, total: total, started: time.Now(), from: done}
	b.Above(func() { b.bars = append(b.bars, one) })
	return one
}

// Remove takes a bar away. It may be nil.
func (b *Board) Remove(one *Bar) {
	b.Above(func() { b.bars = slices.DeleteFunc(b.bars, func(other *Bar) bool { return other == one }) })
}

// Move sets a bar. Sweeping is the second half of a reconcile, which looks for extra rows.
func (b *Board) Move(one *Bar, done int64, sweeping bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	one.done = done
	one.sweeping = sweeping
	if done < one.from {
		// The reconcile has begun again.
		one.started = time.Now()
		one.from = done
	}
	switch since := time.Since(b.shown); {
	case b.width > 0 && since >= BarEvery:
		b.erase()
		b.draw()
	case b.width == 0 && since >= lineEvery:
		b.shown = time.Now()
		for _, each := range b.bars {
			_, _ = fmt.Fprintf(b.out, "%s: %s\n", each.name, b.figures(each))
		}
	}
}

// Throttle says why the work waits or, with "", that it goes on.
func (b *Board) Throttle(why string) {
	b.Above(func() {
		b.throttled = why != ""
		if b.throttled {
			_, _ = fmt.Fprintf(b.out, "throttled: %s\n", why)
		} else {
			_, _ = fmt.Fprintln(b.out, "no longer throttled")
		}
	})
}

func (b *Board) figures(one *Bar) string {
	if b.throttled {
		return fmt.Sprintf("%d%% %d rows, throttled", int(100*one.share()), one.done)
	}
	return one.figures(b.shown)
}

// Above runs do, which may print, alone and with the bars out of its way.
func (b *Board) Above(do func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.erase()
	do()
	if b.width > 0 {
		b.draw()
	}
}

func (b *Board) erase() {
	if b.drawn > 0 {
		_, _ = fmt.Fprintf(b.out, "\x1b[%dA\x1b[J", b.drawn)
		b.drawn = 0
	}
}

func (b *Board) draw() {
	b.shown = time.Now()
	bars := b.bars[:min(len(b.bars), mostBars)]
	widest := 0
	for _, one := range bars {
		widest = max(widest, len(one.name))
	}
	for _, one := range bars {
		full := int(one.share() * barCells)
		line := fmt.Sprintf("%-*s [%-*s] %s", widest, one.name, barCells, strings.Repeat("=", full), b.figures(one))
		// A line that wrapped would not be erased.
		_, _ = fmt.Fprintf(b.out, "%.*s\n", b.width-1, line)
	}
	b.drawn = len(bars)
}

func (one *Bar) share() float64 {
	if one.sweeping || one.done >= one.total {
		return 1
	}
	return float64(one.done) / float64(one.total)
}

func (one *Bar) figures(now time.Time) string {
	if one.sweeping {
		return fmt.Sprintf("%d rows, now looking for extra ones", one.done)
	}
	text := fmt.Sprintf("%d%% %d/%d rows", int(100*one.share()), one.done, max(one.done, one.total))
	if read := one.done - one.from; read > 0 && one.done < one.total {
		left := time.Duration(float64(now.Sub(one.started)) * float64(one.total-one.done) / float64(read))
		text += fmt.Sprintf(", %s left", left.Round(time.Second))
	}
	return text
}
