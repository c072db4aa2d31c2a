// Package together tests the transactions that several jobs and sites share: that they
// cost less, and that each job is as safe, and as little held up, as it would be alone.
package together
