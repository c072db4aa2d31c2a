package ccd

import (
	"errors"
	"testing"

	"github.com/ccdgen/ccdgen/runtime/internal/hold"
)

func TestATransactionIsRepeatedForAsLongAsItGetsFurther(t *testing.T) {
	for _, c := range []struct {
		name           string
		answers, tries int
		want           error
	}{
		{"each try has one more answer", 1000, 1000, nil},
		{"the answers stop at three", 3, 4, hold.ErrSite},
	} {
		turn := &turn{Job: &Job{}, progress: &Progress{}}
		tries := 0
		err := turn.repeatForSite(func() error {
			tries++
			turn.waits.answers = make([]answer, min(tries, c.answers))
			if tries == 1000 {
				return nil
			}
			return hold.ErrSite
		})
		if !errors.Is(err, c.want) || tries != c.tries {
			t.Errorf("%s: %v after %d tries", c.name, err, tries)
		}
	}
}
