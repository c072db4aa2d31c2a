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
		turn := &turn{Job: &Job{}, progress: &Progress{}, waits: &siteWaits{}}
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

func TestARepeatedTransactionGivesEachJobItsOwnQueue(t *testing.T) {
	var waits siteWaits
	first, second := &Spec{}, &Spec{}
	look := func(job *Spec, backlog int64) int64 {
		head, _ := waits.look(job, func() (*Batch, error) { return &Batch{Backlog: backlog}, nil })
		return head.Backlog
	}
	look(first, 1)
	waits.begin(nil, 0)
	if got := look(second, 2); got != 2 {
		t.Errorf("the second job got a backlog of %d, want its own of 2", got)
	}
	if got := look(first, 3); got != 1 {
		t.Errorf("the first job got a backlog of %d, want the 1 that it had read", got)
	}
}
