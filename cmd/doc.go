// Package cmd has no code: the programs are in the folders below. Its tests hold
// docs/reference/commands.md to the help of the programs, a deployment's help, version and
// completion to what they promise, and the editors' schemas and the reference
// pages to the keys that the code reads. This rewrites docs/reference/commands.md:
//
//	go test ./cmd -update
package cmd
