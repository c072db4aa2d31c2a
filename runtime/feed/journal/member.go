package journal

import (
	"context"
	"slices"
	"strconv"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// A journal has the entries of every member of a file, and each names its member and its record number.

// surveyMembers finds the first member of each file that is not replicated by member.
func (f *feed) surveyMembers(ctx context.Context, src ccd.Source, files []file) error {
	var tables []ccd.SourceTable
	var positions []int
	for i, t := range f.tables {
		if files[i].fault == nil && !t.Source.Has(ccd.MemberName) {
			tables = append(tables, t.Source)
			positions = append(positions, i)
		}
	}
	names, err := ibmi.FirstMembers(ctx, src, tables)
	saysFirst := func(t ccd.SourceTable) bool { return t.Members != nil }
	if ccd.Is(err, ccd.Schema) && !slices.ContainsFunc(tables, saysFirst) {
		// A profile need not be able to read that view. check says if it cannot.
		return nil
	}
	for i, name := range names {
		files[positions[i]].first = name
	}
	return err
}

// member is empty if the entry is about a whole file.
func (e *entry) member() string {
	member, _ := strings.CutPrefix(e.slot.Object, withoutMember(e.slot.Object))
	if member == e.slot.Object {
		return ""
	}
	return strings.TrimRight(member, " ")
}

// takes reports whether an entry may be about rows that are replicated.
func (f *feed) takes(e *entry) bool {
	source, first := &f.tables[e.table].Source, f.site.files[e.table].first
	switch member := e.member(); {
	case member == "":
		return true
	case source.Has(ccd.MemberName):
		return source.Takes(member)
	default:
		return first == "" || member == first
	}
}

// byNumber reports whether a table's key is the record's place, so that its changes need no before image.
func (f *feed) byNumber(table int) bool { return f.tables[table].Source.Has(ccd.RecordNumber) }

// placeOf gives the cells that lead an image: the member and the record number, where the table has them.
func (f *feed) placeOf(e *entry) (cells value.Image) {
	if f.tables[e.table].Source.Has(ccd.MemberName) {
		cells = append(cells, value.Cell{Text: e.member()})
	}
	if f.byNumber(e.table) {
		cells = append(cells, value.Cell{Text: strconv.FormatInt(e.slot.RRN, 10)})
	}
	return cells
}

// onlyPlace is an image that has NULL for every field.
func (f *feed) onlyPlace(e *entry) value.Image {
	image := f.placeOf(e)
	for len(image) < len(f.tables[e.table].Source.Columns) {
		image = append(image, value.Cell{Null: true})
	}
	return image
}
