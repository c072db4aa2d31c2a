// Package manualtest holds docs/commands.md to the help of the programs, and a
// deployment's help, version and completion to what they promise. It has only tests.
//
//	go test ./cmd/internal/manualtest -update
package manualtest
