// Package derived tests derived columns, and filters that call functions, on real servers with each feed.
package derived
