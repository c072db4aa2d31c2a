package flatfile

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/feed/internal/stored"
)

// pushed is the capture and the feed of a site that sends its records in requests.
type pushed struct {
	captures []*Capture
	tables   []*ccd.Table
}

// Pushed makes one job of a group's flatfile tables, so that a request is one
// transaction. Its source has to be a *Request.
func Pushed(group *ccd.Group) *ccd.Spec {
	p := &pushed{}
	spec := &ccd.Spec{Name: group.Name + ".push", Capture: p}
	for _, member := range group.Jobs {
		if c, ok := member.Capture.(*Capture); ok {
			p.captures, p.tables = append(p.captures, c), append(p.tables, member.Captured()[0])
			spec.Tables = append(spec.Tables, member.Tables...)
			spec.Members, spec.Files = append(spec.Members, member), group.Jobs[0].Files
		}
	}
	return spec
}

// TableNamed gives the position in Captured of a table of a job that Pushed made, or -1. The
// name is that of its files or else of its package.
func TableNamed(spec *ccd.Spec, name string) int {
	p := spec.Capture.(*pushed)
	if at := slices.IndexFunc(p.captures, func(c *Capture) bool { return strings.EqualFold(c.Name, name) }); at >= 0 {
		return at
	}
	return slices.IndexFunc(p.tables, func(t *ccd.Table) bool { return t.WasNamed(strings.ToLower(name), nil) })
}

// Request is the records that one transaction applies. It implements
// ccd.Session. One with no parts is a site that has nothing to say.
type Request struct {
	unasked
	Parts []Part
}

// Part is records of one table.
type Part struct {
	// Name is for messages.
	Name string
	// Table is as TableNamed gives it.
	Table   int
	Records *io.SectionReader
}

// pushReceipt counts the applied changes. Which requests they came from is the store's to remember.
type pushReceipt struct{ Changes int64 }

const (
	pushFormat = 96
	// pushRows is the most entries that are applied at once.
	pushRows = 4096
)

func (p *pushed) ChangeTables([]*ccd.Table) []ccd.SourceTable { return nil }
func (p *pushed) Statements([]string) []*ccd.Statement        { return nil }
func (p *pushed) Open([]*ccd.Table, []string) ccd.Feed        { return p }
func (p *pushed) Unsourced()                                  {}
func (p *pushed) Settled([]byte) bool                         { return false }

// Prune has nothing to do: the sender forgets a request when it has the reply.
func (p *pushed) Prune(_ context.Context, _ ccd.Source, receipt []byte, _ bool) (*ccd.Batch, error) {
	return &ccd.Batch{Order: ccd.Unsourced, Receipt: receipt}, nil
}

// Extract gives the whole request as one batch, whatever the limit.
func (p *pushed) Extract(_ context.Context, src ccd.Source, last []byte, _ ccd.Limit) (*ccd.Batch, error) {
	r, err := stored.Decode[pushReceipt](pushFormat, last)
	if err != nil {
		return nil, err
	}
	b := &ccd.Batch{Order: ccd.Unsourced}
	request, ok := recordsOf(src).(*Request)
	if !ok || len(request.Parts) == 0 {
		return b, nil
	}
	parts := request.Parts
	var read func() (ccd.Entry, error)
	b.Next = func(context.Context) (entries []ccd.Entry, err error) {
		for size := 0; len(parts) > 0 && len(entries) < pushRows && size < batchBytes; {
			part := parts[0]
			if read == nil {
				read = p.captures[part.Table].reader(p.tables[part.Table], io.NewSectionReader(part.Records, 0, part.Records.Size())).Read
			}
			e, err := read()
			if errors.Is(err, io.EOF) {
				parts, read = parts[1:], nil
				continue
			}
			if err != nil {
				// The fault is the request's, and not that of the job, which can take the next one.
				fault := ccd.AsProblem(placed(part.Name, err))
				if fault.Table = p.tables[part.Table].Name; fault.Class == ccd.Schema {
					fault.Class = ccd.Data
				}
				return nil, fault
			}
			r.Changes++
			e.Table, e.Sequence, e.Origin.File, size = part.Table, r.Changes, part.Name, size+sizeOf(&e)
			entries = append(entries, e)
		}
		b.Receipt = stored.Encode(pushFormat, r)
		return entries, nil
	}
	return b, nil
}
