// Package lookups tests the rules that reach beyond a row's own values: lookup, on_delete and stamps. It has only tests.
package lookups
