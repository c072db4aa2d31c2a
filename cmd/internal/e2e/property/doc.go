// Package property holds the seeded property tests: whatever the history of a
// source, the batch size and the places at which a deployment dies, MySQL ends
// equal to the source and the change tables end empty.
//
// Each folder of fixtures/property is a project whose tables all have the same columns.
// So is fixtures/records, for files without a key, members and scans.
// Run more histories, or one again, with -seeds N and -seed N.
package property
