package knot

import "github.com/ccdgen/ccdgen/runtime/value"

// Locked is the cause of a re-read's error, if it has read every key but those of rows that other jobs have locked.
type Locked struct {
	// Rows holds their images. Only the keys may be relied on.
	Rows []value.Image
}

func (*Locked) Error() string { return "a program there holds a lock on a row that has to be read" }
