// Package sources tests what differs from one source to another: the driver that
// reaches it, the values that it cannot convert, and the CCSID that spells its names.
package sources
