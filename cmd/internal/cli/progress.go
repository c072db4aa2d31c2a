package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

const barCells = 20

// progressBar shows on one line of a terminal how far a step has come.
type progressBar struct {
	out io.Writer
	// shown is the line, which is drawn again only when it changes.
	shown string
}

// newProgressBar gives a bar that shows nothing unless out is a terminal.
func newProgressBar(out io.Writer) *progressBar {
	if f, ok := out.(*os.File); !ok || !term.IsTerminal(int(f.Fd())) || os.Getenv("TERM") == "dumb" {
		out = io.Discard
	}
	return &progressBar{out: out}
}

func (b *progressBar) move(step string, done, total int) {
	percent := 100 * done / max(total, 1)
	b.draw(fmt.Sprintf("%-20s [%-*s] %d%%", step, barCells, strings.Repeat("=", percent*barCells/100), percent))
}

func (b *progressBar) erase() { b.draw("") }

func (b *progressBar) draw(line string) {
	if line != b.shown {
		b.shown = line
		_, _ = fmt.Fprintf(b.out, "\r\x1b[K%s", line)
	}
}
