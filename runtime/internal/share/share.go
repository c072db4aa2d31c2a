// Package share names what the cycle and MySQL's side both know of a transaction that several jobs share.
package share

import "context"

// Job is a progress row, at the version at which its job has read it.
type Job struct {
	Site, Name string
	Version    int64
}

// Tx is the whole transaction. Each job writes by a part of it, one after another. A
// part's Commit only hands its progress in, and its Rollback undoes its own writes.
type Tx interface {
	// IsFull reports whether no further part should begin: it has held the shop's rows for long enough, or has failed.
	IsFull() bool
	// Commit makes the parts that were handed in durable together. After an error, they may or may not be.
	Commit(ctx context.Context) error
	// Rollback does nothing after Commit.
	Rollback()
}

// Part is what a job's part of a Tx has besides the methods of any transaction.
type Part interface {
	// Begin marks the start of the part's statements.
	Begin()
}

// Confirmation is a prune that has ended. Its Job is at the version of the commit that stored the receipt.
type Confirmation struct {
	Job
	// Pruned is the CRC-32 of that receipt, and Receipt takes its place.
	Pruned  uint32
	Receipt []byte
}

// IsOf reports whether a progress row still holds the receipt. After a restore, a version may be used again for another.
func (c *Confirmation) IsOf(version int64, receipt uint32) bool {
	return version == c.Version && receipt == c.Pruned
}
