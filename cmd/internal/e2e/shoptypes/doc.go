// Package shoptypes tests decimals, trim and null_if, and the types and collations of a shop's own tables.
package shoptypes
