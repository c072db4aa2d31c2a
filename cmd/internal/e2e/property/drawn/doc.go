// Package drawn is the property test that draws the schema and the config as well
// as the history. After every command it checks what the deployment claims:
//
//   - A job that reads ok, a job that the freshness view trusts, and a table that verify
//     calls equal or repaired, is equal by the oracle.
//   - Whatever has stopped a job, following the printed remedies brings it back to ok.
//   - In a shop (shop.go), ids and stamps move only as far as the source's changes allow (rows.go).
//
// A pool's number decides its projects (schema.go), which go through introspect and the
// generator and are compiled into one test binary under testdata. That binary calls Run,
// and each seed gives a history (history.go) of one project. A history that fails is cut
// down to the steps that it needs, and printed with its project.
//
//	go test ./property/drawn -pool 3 -pools 2 -seeds 500
//	go test ./property/drawn -pool 3 -seed 17
package drawn
