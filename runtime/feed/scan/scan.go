// Package scan is the feed of a table that nothing captures. It yields no changes:
// its job compares the table with MySQL at each of its turns, and writes what differs.
package scan

import (
	"context"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// Capture stands for no capture. Generated code names it.
type Capture struct{}

// Scans tells the job to compare its table.
func (*Capture) Scans() {}

// ChangeTables implements ccd.Capture.
func (*Capture) ChangeTables([]*ccd.Table) []ccd.SourceTable { return nil }

// Statements implements ccd.Capture.
func (*Capture) Statements([]string) []*ccd.Statement { return nil }

// Open implements ccd.Capture.
func (*Capture) Open([]*ccd.Table, []string) ccd.Feed { return feed{} }

type feed struct{}

// Extract implements ccd.Feed.
func (feed) Extract(context.Context, ccd.Source, []byte, ccd.Limit) (*ccd.Batch, error) {
	return &ccd.Batch{}, nil
}

// Prune implements ccd.Feed. It only drops the receipt that the table's earlier feed left unpruned.
func (feed) Prune(context.Context, ccd.Source, []byte, bool) (*ccd.Batch, error) {
	return &ccd.Batch{Receipt: []byte{}}, nil
}

// Settled implements ccd.Feed. Only a scan can tell whether the table has changed.
func (feed) Settled([]byte) bool { return false }
