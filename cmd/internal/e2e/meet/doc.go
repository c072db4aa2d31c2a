// Package meet tests tables that meet: several writers of one MySQL table, and
// one source table that is listed several times.
package meet
