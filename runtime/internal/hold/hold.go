// Package hold says how long a job's transaction may keep its locks on the
// shop's tables, and when it gives way: it is rolled back, and tried again.
package hold

import (
	"errors"
	"time"
)

// Limit is how long a session of the shop may have to wait for us, our rollback included.
type Limit time.Duration

// DefaultLimit is also the least that can be kept to, since MySQL counts its waits for a table in whole seconds.
const DefaultLimit = 1500 * time.Millisecond

// Aim is what batches are sized for.
func (l Limit) Aim() time.Duration { return time.Duration(l) / 15 * 4 }

// Brief is how long a transaction keeps its locks while it waits, or makes another wait.
func (l Limit) Brief() time.Duration { return time.Duration(l) / 3 }

// Longest is when a Large one gives way, even if nobody is seen to wait. MySQL does not show us who waits for a metadata lock.
func (l Limit) Longest() time.Duration { return time.Duration(l) / 3 * 2 }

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
	// Undivided transactions have no smaller one to take their place. They give way if a statement seems to wait for a lock.
	Undivided Terms = iota
	// Small ones also give way at Longest, to anyone who waits.
	Small
	// Large ones do so once they have been Brief, and at Longest in any case.
	Large
	// Long ones have given way too often. They may be merely slow, and have to end some time.
	Long
)

// FewRows is the batch that is not made smaller only for being slow. Its time goes into round trips, and not into its rows.
const FewRows = 100

// TermsFor gives those of a transaction of so many changes, each of which could have one of its own.
func TermsFor(changes int) Terms {
	switch {
	case changes > FewRows:
		return Large
	case changes > 1:
		return Small
	}
	return Undivided
}

// GaveWay reports whether a smaller or a later transaction may pass where one has failed.
func GaveWay(err error) bool { return errors.Is(err, ErrLocked) || errors.Is(err, ErrTooLong) }

// Tx is what a transaction must offer besides the methods of ccd.Tx.
type Tx interface {
	// SetTerms changes them from Undivided and DefaultLimit.
	SetTerms(Terms, Limit)
	// Await calls wait, which must not use the transaction. If that holds locks
	// on the shop's tables, and wait outlasts patience, it gives way with ErrSite.
	Await(patience time.Duration, wait func())
	// Held is for how long it has worked on the shop's tables, less the time in Await.
	Held() time.Duration
}

// Yield tells a shape how to treat the rows that other sessions hold.
type Yield struct {
	Rows Rows
	// AsksParents is true once a statement has waited for a lock that is not on its own rows.
	AsksParents bool
	// Queue, if not nil, takes a statement that waits for some busy rows, with which a later try may begin.
	Queue func(sql []byte)
}

// Rows says what becomes of a change whose row another session has locked.
type Rows uint8

const (
	// Whole batches give way with all their changes.
	Whole Rows = iota
	// LockedWait has its key wait, and the others go on.
	LockedWait
	// UpdatesGo has inserts, deletes and key changes wait untried, after several have met such a lock as a gap's or a child's.
	UpdatesGo
	// AllWait has every key wait untried, after a wait for a lock that is not on the row itself.
	AllWait
)
