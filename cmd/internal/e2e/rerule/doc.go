// Package rerule changes each rule of a loaded table, and holds MySQL to what "ccdgen diff --summary" says of it.
package rerule
