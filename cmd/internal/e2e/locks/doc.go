// Package locks tests what happens while a program at the source holds a record's lock.
package locks
