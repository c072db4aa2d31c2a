package ibmi

import (
	"context"
	"slices"
	"testing"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// changing is a source that gives each query the next of its results.
type changing struct {
	ccd.Source
	results [][]value.Image
}

func (c *changing) Query(_ context.Context, _ *ccd.Statement, _ ccd.Args, each func(value.Image) error) error {
	for _, image := range c.results[0] {
		if err := each(slices.Clone(image)); err != nil {
			return err
		}
	}
	c.results = c.results[1:]
	return nil
}

func TestAChunkKeepsTheRowThatStaysOfARepeatedKey(t *testing.T) {
	key := value.Image{{Text: "1"}}
	goes, stays := value.Image{key[0], {Text: "10"}}, value.Image{key[0], {Text: "20"}}
	table := &ccd.Table{
		Source:    ccd.SourceTable{KeyRepeats: true, Columns: []ccd.Column{{Name: "K", Key: 1, Wire: ccd.Plain}, {Name: "V", Wire: ccd.Plain}}},
		WalkFirst: &ccd.Statement{}, LocksFirst: &ccd.Statement{},
	}
	// One row is deleted before the third read.
	src := &changing{results: [][]value.Image{{goes, stays}, {key, key}, {key}}}
	c, err := reader{src: src, table: table}.chunk(t.Context(), nil, 10)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.ContainsFunc(c.Rows, func(row value.Image) bool { return slices.Equal(row, stays) }) {
		t.Errorf("the chunk is %v, without %v", c, stays)
	}
}
