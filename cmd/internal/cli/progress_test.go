package cli

import (
	"strings"
	"testing"
)

func TestProgressBar(t *testing.T) {
	var terminal, pipe strings.Builder
	for _, bar := range []*progressBar{{out: &terminal}, newProgressBar(&pipe)} {
		bar.move("Reading", 500, 1000)
		bar.move("Reading", 501, 1000)
		bar.erase()
	}
	if want := "\r\x1b[KReading              [==========          ] 50%\r\x1b[K"; terminal.String() != want || pipe.Len() > 0 {
		t.Errorf("got %q, and %q in a pipe", &terminal, &pipe)
	}
}
