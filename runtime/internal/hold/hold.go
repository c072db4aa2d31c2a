// Package hold says how long a job's transaction may keep its locks on the
// shop's tables, and when it gives way: it is rolled back, and tried again.
package hold

import (
	"errors"
	"time"
)

// A session of the shop is to wait for us no more than 1.5 seconds, our rollback included.
const (
	// Aim is what batches are sized for.
	Aim = 400 * time.Millisecond
	// Brief is how long a transaction keeps its locks while it waits, or makes another wait.
	Brief = 500 * time.Millisecond
	// Longest is when a Large one gives way, even if nobody is seen to wait. MySQL does not show us who waits for a metadata lock.
	Longest = time.Second
)

// Patience is how long work that gives way is tried again before that counts as a fault.
const Patience = 15 * time.Second

// The reasons for giving way.
var (
	ErrLocked  = errors.New("a lock was not had")
	ErrTooLong = errors.New("the transaction held its locks for too long")
	ErrSite    = errors.New("the site was too slow to be waited for with MySQL's rows locked")
)

// LockRemedy is for rows that another session in MySQL has locked.
const LockRemedy = "If this lasts, look for a long transaction in MySQL"

// Terms say when a transaction gives way. Under all of them, MySQL ends a wait for a lock after a second.
type Terms uint8

const (
	// Small transactions, and those that cannot be divided, give way if a statement seems to wait for a lock.
	Small Terms = iota
	// Large ones also give way to anyone who waits, and at Longest.
	Large
	// Long ones have given way too often. They may be merely slow, and have to end some time.
	Long
)

// Tx is what a transaction must offer besides the methods of ccd.Tx.
type Tx interface {
	SetTerms(Terms)
	// Await calls wait, which must not use the transaction. If that holds locks
	// on the shop's tables, and wait outlasts patience, it gives way with ErrSite.
	Await(patience time.Duration, wait func())
	// Held is for how long it has worked on the shop's tables, less the time in Await.
	Held() time.Duration
}

// Rows says what becomes of a change whose row another session has locked.
type Rows uint8

const (
	// Whole batches give way with all their changes.
	Whole Rows = iota
	// LockedWait has its key wait, and the others go on.
	LockedWait
	// AllWait has every key wait untried, after a wait for a lock that is not on the row itself.
	AllWait
)
