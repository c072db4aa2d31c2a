package shape

import (
	"context"
	"hash/maphash"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/internal/trace"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Go compiles generic code anew for each table's Key and Row. So only this file
// and a line of each exported method are generic, and the rest is compiled once
// for a project of any size. It holds keys and rows without knowing their types.

// keyID stands for a table's Key within one run. Equal keys have one id, and the zero Key has 0.
type keyID int32

// tableRow holds a table's Row, or is nil. Only rowCodec.equal compares two rows.
type tableRow interface{ isRow() }

type typedRow[R comparable] struct{ row R }

func (*typedRow[R]) isRow() {}

func rowIn[R comparable](held tableRow) *R { return &held.(*typedRow[R]).row }

// rowCodec is a Codec and a hook, for one run.
type rowCodec interface {
	hasFilter() bool
	keep(*value.Decoder) bool
	hasHook() bool
	hook(tableRow) error

	newRow() tableRow
	newRows(n int) []tableRow
	decode(*value.Decoder, tableRow)
	scan(*value.Decoder, tableRow)
	encode(*value.Encoder, tableRow)
	equal(a, b tableRow) bool
	hash(tableRow) uint64

	keyOf(tableRow) keyID
	decodeKey(*value.Decoder) keyID
	scanKey(*value.Decoder) keyID
	encodeKey(*value.Encoder, keyID)
	sourceKey(keyID) value.Image
}

// typedCodec implements rowCodec.
type typedCodec[K, R comparable] struct {
	of      *Codec[K, R]
	ownHook func(*R) error
	// keys holds each key that the run has met, at its id.
	keys []K
	ids  map[K]keyID
}

func typed[K, R comparable](of *Codec[K, R], hook func(*R) error) rowCodec {
	return &typedCodec[K, R]{of: of, ownHook: hook, keys: make([]K, 1)}
}

func (c *typedCodec[K, R]) idOf(key K) keyID {
	id, known := c.ids[key]
	if known || key == c.keys[0] {
		return id
	}
	if c.ids == nil {
		c.ids = make(map[K]keyID, cap(c.keys))
	}
	id = keyID(len(c.keys))
	c.ids[key] = id
	c.keys = append(c.keys, key)
	return id
}

// newRows makes a batch's rows in one piece, and room for as many keys.
func (c *typedCodec[K, R]) newRows(n int) []tableRow {
	c.keys = append(make([]K, 0, len(c.keys)+n), c.keys...)
	all := make([]typedRow[R], n)
	rows := make([]tableRow, n)
	for i := range all {
		rows[i] = &all[i]
	}
	return rows
}

var stateSeed = maphash.MakeSeed()

func (c *typedCodec[K, R]) hasFilter() bool                       { return c.of.Keep != nil }
func (c *typedCodec[K, R]) keep(d *value.Decoder) bool            { return c.of.Keep(d) }
func (c *typedCodec[K, R]) hasHook() bool                         { return c.ownHook != nil }
func (c *typedCodec[K, R]) hook(row tableRow) error               { return c.ownHook(rowIn[R](row)) }
func (c *typedCodec[K, R]) newRow() tableRow                      { return new(typedRow[R]) }
func (c *typedCodec[K, R]) decode(d *value.Decoder, row tableRow) { c.of.Decode(d, rowIn[R](row)) }
func (c *typedCodec[K, R]) scan(d *value.Decoder, row tableRow)   { c.of.Scan(d, rowIn[R](row)) }
func (c *typedCodec[K, R]) encode(e *value.Encoder, row tableRow) { c.of.Encode(e, rowIn[R](row)) }
func (c *typedCodec[K, R]) equal(a, b tableRow) bool              { return *rowIn[R](a) == *rowIn[R](b) }
func (c *typedCodec[K, R]) hash(row tableRow) uint64 {
	return maphash.Comparable(stateSeed, *rowIn[R](row))
}
func (c *typedCodec[K, R]) keyOf(row tableRow) keyID             { return c.idOf(c.of.KeyOf(rowIn[R](row))) }
func (c *typedCodec[K, R]) decodeKey(d *value.Decoder) keyID     { return c.idOf(c.of.DecodeKey(d)) }
func (c *typedCodec[K, R]) scanKey(d *value.Decoder) keyID       { return c.idOf(c.of.ScanKey(d)) }
func (c *typedCodec[K, R]) encodeKey(e *value.Encoder, id keyID) { c.of.EncodeKey(e, c.keys[id]) }
func (c *typedCodec[K, R]) sourceKey(id keyID) value.Image       { return c.of.SourceKey(c.keys[id]) }

// settings is a Mirror less its Codec and its Hook.
type settings struct {
	SourceOrder, Scoped, Carries, Lingers, UniqueAtSource bool

	// plain is true if the table was generated for the net effect, and adapts is what Mirror.Adapts gives.
	plain, adapts bool

	Lookups                      []Lookup
	Keeps, MarksLive, Spares     bool
	Codes                        []Code
	Finders                      []Finder
	Rivals                       []Rival
	Revive, Rewrite, IDs, Unlink *ccd.Statement

	Lock, Upsert, Load, Delete, Rekey   *ccd.Statement
	Merge                               *ccd.Merge
	Held, Insert, Update, Holders, Park *ccd.Statement
	Read, KeysFirst, KeysNext, Count    *ccd.Statement
	Parents, Children, Guards           []ForeignKey
}

func (m *Mirror[K, R]) start(w *ccd.Work) *run {
	return newRun(&settings{
		SourceOrder: m.SourceOrder, Scoped: m.Scoped, plain: !m.SourceOrder, adapts: m.Adapts(), Rekey: m.Rekey,
		Lookups: m.Lookups, Keeps: m.Keeps, MarksLive: m.MarksLive, Revive: m.Revive, IDs: m.IDs, Unlink: m.Unlink,
		Lock: m.Lock, Upsert: m.Upsert, Load: m.Load, Merge: m.Merge, Delete: m.Delete,
		Held: m.Held, Insert: m.Insert, Update: m.Update, Rewrite: m.Rewrite,
		Rivals: m.Rivals, Holders: m.Holders, Park: m.Park, Codes: m.Codes, Spares: m.Spares,
		Parents: m.Parents, Children: m.Children, Guards: m.Guards,
		Carries: m.Carries, Lingers: m.Lingers, UniqueAtSource: m.UniqueAtSource,
		Read: m.Read, KeysFirst: m.KeysFirst, KeysNext: m.KeysNext, Count: m.Count, Finders: m.Finders,
	}, typed(&m.Codec, m.Hook), w)
}

// Apply implements ccd.Shape.
func (m *Mirror[K, R]) Apply(ctx context.Context, w *ccd.Work, order ccd.Order, entries []ccd.Entry) error {
	return m.start(w).apply(ctx, order, entries)
}

// Rows implements ccd.Copy.
func (m *Mirror[K, R]) Rows(ctx context.Context, w *ccd.Work) (n int64, err error) {
	return m.start(w).countRows(ctx)
}

// Undercounts reports whether Rows may leave out rows that the source has.
func (m *Mirror[K, R]) Undercounts() bool { return m.MarksLive || m.Spares }

// Adapts reports whether the mirror can go on when its table gains a trigger, a foreign key or a
// unique key. A staging table cannot, nor can code from a generator that wrote no Lock.
func (m *Mirror[K, R]) Adapts() bool { return m.Lock != nil && m.Update != nil }

// Marks reports whether a deleted row stays, with a mark.
func (m *Mirror[K, R]) Marks() bool { return m.Keeps }

// Keys implements ccd.Copy.
func (m *Mirror[K, R]) Keys(ctx context.Context, w *ccd.Work, cursor value.Image, limit int) (keys []value.Image, err error) {
	return m.start(w).keysAfter(ctx, cursor, limit)
}

// Compare implements ccd.Copy.
func (m *Mirror[K, R]) Compare(ctx context.Context, w *ccd.Work, order ccd.Order, entries []ccd.Entry) ([]ccd.Difference, error) {
	return m.start(w).compare(ctx, order, entries)
}

// ChangedKeys gives every key that the entries name, spelled as in a Difference.
func (m *Mirror[K, R]) ChangedKeys(w *ccd.Work, entries []ccd.Entry) (keys []value.Image) {
	return m.start(w).changedKeys(entries)
}

// Waiting finds what is to be written for keys that wait. It is for package ccd.
// behind is true if the table may have changes queued.
func (m *Mirror[K, R]) Waiting(ctx context.Context, w *ccd.Work, keys []value.Image, behind bool) (knot.Table, error) {
	return m.start(w).findPending(ctx, keys, behind)
}

// Trace follows single rows. It is for explain.
func (m *Mirror[K, R]) Trace(w *ccd.Work) trace.Table {
	return tracer{func() *run { return m.start(w) }}
}
