package ibmi

import (
	"context"
	"database/sql/driver"
	"maps"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// These read an application table. One that is read by member takes a statement
// for each, since SQL reaches a member only through an alias. Any other has the one member "".

// keyMarkers is the most markers in one re-read. Old releases allow 4,096.
const keyMarkers = 1000

// Reread implements ccd.Source.
func (c *Conn) Reread(ctx context.Context, t *ccd.Table, lacks []string, keys []value.Image, each func(value.Image) error) error {
	most := min(250, max(1, keyMarkers/len(t.Source.KeyColumns())))
	byMember := keysByMember(t, keys)
	var locked []value.Image
	for _, member := range slices.Sorted(maps.Keys(byMember)) {
		r := reader{c, t, lacks, member}
		read := r.reread
		for keys := range slices.Chunk(byMember[member], most) {
			rows, passed, err := read(ctx, keys)
			if err != nil {
				return err
			}
			read = r.reread
			if len(rows)+len(passed) == 0 {
				read = r.rereadGone
			}
			for _, row := range rows {
				if err := each(row); err != nil {
					return err
				}
			}
			locked = append(locked, passed...)
		}
	}
	if locked != nil {
		return LockedRows(locked)
	}
	return nil
}

// keysByMember leaves out the keys of members that are not replicated, which are as good as absent.
func keysByMember(t *ccd.Table, keys []value.Image) map[string][]value.Image {
	if t.UseMember == nil {
		return map[string][]value.Image{"": keys}
	}
	byMember := map[string][]value.Image{}
	for _, key := range keys {
		if member := memberOf(t, key); t.Source.Takes(member) && memberName.MatchString(member) {
			byMember[member] = append(byMember[member], key)
		}
	}
	return byMember
}

func memberOf(t *ccd.Table, key value.Image) string {
	if t.UseMember == nil || key == nil {
		return ""
	}
	return strings.TrimRight(key[0].Text, " ")
}

// Walk reads a chunk of up to limit rows: the first ones, or those after a key.
func Walk(ctx context.Context, src ccd.Source, t *ccd.Table, lacks []string, after value.Image, limit int) (all Chunk, err error) {
	members, err := MembersOf(ctx, src, t)
	if err != nil {
		return all, err
	}
	from := memberOf(t, after)
	for _, member := range members {
		if member < from {
			continue
		}
		if member != from {
			after = nil
		}
		c, err := reader{src, t, lacks, member}.chunk(ctx, after, limit-len(all.Rows))
		if err != nil {
			return all, err
		}
		all = Chunk{Rows: append(all.Rows, c.Rows...), Unread: append(all.Unread, c.Unread...), Last: c.Last}
		if c.Last != nil {
			break
		}
		limit = max(limit, len(all.Rows)+1)
	}
	return all, nil
}

// CountRows counts a table's rows, without waiting for locks.
func CountRows(ctx context.Context, src ccd.Source, t *ccd.Table) (rows int64, err error) {
	if t.UseMember == nil {
		return Count(ctx, src, t.Count)
	}
	members, err := MembersOf(ctx, src, t)
	if err != nil {
		return 0, err
	}
	for _, member := range members {
		err := queryMember(ctx, src, t, t.Count, ccd.Args{Member: member}, func(row value.Image) error {
			n, err := Number(row[0])
			rows += n
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	return rows, nil
}

// images runs a statement that selects some of a table's columns. The member, if it is the first, is not selected but known.
func images(ctx context.Context, src ccd.Source, t *ccd.Table, s *ccd.Statement, args ccd.Args, columns []ccd.Column, each func(value.Image) error) error {
	if t.UseMember == nil {
		return src.Query(ctx, s, args, func(image value.Image) error {
			if err := Unwrap(&t.Source, args.Lacks, columns, image); err != nil {
				return err
			}
			return each(image)
		})
	}
	return queryMember(ctx, src, t, s, args, func(cells value.Image) error {
		if err := Unwrap(&t.Source, args.Lacks, columns[1:], cells); err != nil {
			return err
		}
		return each(append(value.Image{{Text: args.Member}}, cells...))
	})
}

// KeyArgs binds keys to a table's key markers, and limit to :limit.
func KeyArgs(t *ccd.Table, keys []value.Image, limit int) ccd.Args {
	keyAt := t.Source.KeyColumns()
	return ccd.Args{Items: len(keys), Value: func(marker string, item int) driver.Value {
		for i, at := range keyAt {
			switch column := &t.Source.Columns[at]; {
			case column.Field != marker:
			case keys[item][i].Null:
				return nil
			case column.Wire == ccd.Binary:
				return []byte(keys[item][i].Text)
			case column.Wire == ccd.Plain:
				return strings.TrimSpace(keys[item][i].Text)
			case keys[item][i].Text == "":
				// To Db2 a blank is the same key, and no driver takes it for NULL.
				return " "
			default:
				return keys[item][i].Text
			}
		}
		return int64(limit)
	}}
}
