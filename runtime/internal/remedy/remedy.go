// Package remedy holds the advice that both sides of a job give in the same words.
package remedy

// Regenerate answers a table that has changed since generation. It is stored
// with a notice of drift, and is how a newer program knows which to take back.
const Regenerate = "Run ccdgen introspect and go generate, review the diff, and deploy"

// RegenerateTarget is Regenerate for a table in MySQL, which introspect reads only if it is told where.
const RegenerateTarget = "Run ccdgen introspect --target DSN and go generate, review the diff, and deploy"
