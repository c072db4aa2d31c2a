// Package internal has no code. Below it, cli is ccdgen's commands, testbed is
// what ccdsim and the tests share, and e2e is the module of the tests that need a server.
//
// Its tests hold both modules to their layout: what stands where, and which way imports run.
//
// # Layout
//
//	ccdgen: cmd/internal/cli                    a deployment: the user's main, or cmd/retail
//	   |                                           |
//	   v                                           v
//	generator + templates ---writes---> generated/TABLE    runtime/app: a file a command
//	   ^                                    |                  |
//	ccdgen.yaml, snapshots                  v                  v
//	   ^                                runtime/feed, shape    runtime/app/internal: the commands' work
//	QSYS2, DDL, DDS, MySQL                  |                  |
//	                                        v                  v
//	                                    runtime: the cycle <-- runtime/internal: MySQL, IBM i, reconcile
//
// Imports run downwards, and end at runtime. The test in cmd/internal says which package may import which.
//
// A file that:
//
//   - Reads ccdgen.yaml, a snapshot, DDL or DDS, or a live catalog: generator/config, catalog, ddl, introspect.
//   - Decides or refuses something at generation; lists the files to write: generator/internal/plan; generator/internal/render.
//   - Compiles a filter or a derived column; is a function that the result calls: generator/internal/expr; runtime/value/calc.
//   - Is Go or SQL text, and decides nothing; is part of a new project: templates/; templates/project.
//   - Is the retail example: its inputs, its output, its main: schemas/, generated/, cmd/retail.
//   - Is the ERP example, whose output is not committed: schemas/erp.
//   - Is the cycle, the scheduler or a type that generated code fills in: runtime (package ccd), on the standard library alone.
//   - Reads and prunes changes; writes them to MySQL; holds an exact value: runtime/feed/NAME; runtime/shape; runtime/value.
//   - Talks to MySQL or an IBM i, compares the two, shows status, or waits to retry: runtime/internal/mysql, ibmi, reconcile,
//     monitor, backoff.
//   - Is shared inside the runtime: CDC's flat records, code pages, the stored outcome of polls, advice, rows that wait for
//     each other and codes that pass, when a transaction gives way, one that jobs share, the key of the masks, one row's way:
//     runtime/internal/flatfile, ebcdic, outcome, remedy, knot, hold, share, mask, trace.
//   - Is a driver: the real one, or the simulated IBM i: runtime/ibmi/db2, runtime/sim. Only mains link them.
//   - Parses a deployment's flags, calls and prints; holds ccdgen's version: runtime/app; runtime/app/release.
//   - Reads deploy.yaml; reaches a SQL, folder or push site; keeps run going: runtime/app/internal/deploy; site; service.
//   - Does the work of another command, and knows no flags: Beside those: repair (load, verify, rejects), explain, preflight
//     (check), capture, push, export, status, progress, throttle.
//   - Serves ccdgen and a deployment alike: YAML; flag order and completion; the ALTERs that they advise; texts that MySQL
//     takes for equal; names that go by the CCSID: runtime/configfile; runtime/cmdline; runtime/alter; runtime/collation;
//     runtime/variant.
//   - Is a command of ccdgen; of ccdsim: cmd/internal/cli; cmd/ccdsim.
//   - Serves ccdsim and the tests: sites, workload, servers, proxy, oracle, demo, chaos: cmd/internal/testbed.
//   - Is a test that needs no server; one that does, or a benchmark: Beside its code; cmd/internal/e2e, a module of its own.
//   - Runs the checks, or installs what they need: .ci/.
//
// # Who imports what
//
//   - Users: runtime/app for Main or Run, runtime/value in hooks, and the two drivers as blank imports.
//   - Generated code: runtime, runtime/value, runtime/value/calc, runtime/shape and runtime/feed/*, and nothing of generator/.
//   - ccdgen's own programs: Every other package outside an internal folder: the top level has no internal folder that both
//     cmd/ and runtime/ could reach. runtime/mysql, ibmi, reconcile and sim/machine give cmd/ the little that it needs of their
//     internal namesakes.
//
// A package that was released stays compatible, whoever it is for, so export little.
//
// # The way of one change
//
// introspect is the only step that needs a database. generate is a pure function of ccdgen.yaml and the snapshots, so its
// output can be reviewed and checked in CI. The rest happens at run time:
//
//	feed --extract--> images --decode, transform--> changes --apply + receipt (one transaction)--> prune
//
// A clerk at store 17 renames a part, and IBM CDC writes a UB and a UP row to CCDLIB.STKBAL.
//
//  1. Poller.Poll (runtime/poll.go) reads the site's progress rows from MySQL. Then it sends generated/probe_store.sql, which
//     names the jobs that have rows, with the highest sequence number and the length of each short queue.
//  2. Job.Step starts a mini-cycle (runtime/cycle.go) from the job's progress row, and keeps its version.
//  3. The feed (runtime/feed/liveaudit) runs extract of the table's extract.sql up to that number, and pairs the two rows into
//     one Entry. Its receipt names their sequence numbers. A job that was given none, is behind, or has just been checked for
//     drift runs bound first.
//  4. Store.Begin (runtime/internal/mysql/tx.go) locks the progress row by writing the receipt and the next version into it. It
//     gives up if the version has moved.
//  5. Mirror.Apply (runtime/shape) decodes the images with the table's generated codec.go into its Key and Row. The old key is
//     left absent, so reread of apply.sql asks the store whether it really is. Then lock and update run.
//  6. Tx.Commit checks the table for drift, writes the progress row again if step 5 changed it, and commits it with the rows.
//  7. prune.sql deletes the two rows. The job's next commit confirms that, or else the fleet does (runtime/confirm.go). A busy
//     job may leave rows for a later prune (runtime/keep.go), and some jobs confirm at once, in a second transaction.
//
// A small batch pauses before step 4 (runtime/party.go), until the site's other jobs have been read. The gate (runtime/gate.go)
// gathers the sites that are ready, and runtime/sharedcommit.go takes them through one transaction. A batch that does more than
// insert is first rehearsed: step 5 runs with no session, as far as its first statement, so that its re-reads are answered
// before any row is locked. If the shared transaction fails, each job goes on from step 4 alone.
//
// A large batch takes a faster way in step 5 (runtime/shape/stream.go): from 100 new rows by load, which is LOAD DATA, and from
// 300 changed ones by the merge_ statements, which fill a temporary table and join it in. If MySQL refuses either, upsert
// writes the rows.
//
// Go compiles generic code anew for each table, so in runtime/shape only typed.go and the exported methods know a table's Key
// and Row. The rest is compiled once. Keep it so: a project may have thousands of tables.
//
// A failed step is tried again from step 2, with the progress row read anew and half the rows (runtime/attempt.go). The comment
// of package ccd says why a crash at any of these steps loses nothing.
//
// # Statements
//
// A statement is a whole .sql file, or the text under one -- name: line. What runs is that text, less its -- lines, with six
// kinds of mark filled in (runtime/statement.go).
//
//   - :Name: A value: a parameter for Db2, and for MySQL a literal that is written from the typed field.
//   - /*each ,*/ ... /*end*/: The text between, once for each item of a list.
//   - /*lib*/NAME: The site's name for the library.
//   - /*member*/"TEXT*": That name, with the member that is being read in place of the *.
//   - /*locks*/CLAUSES: Those clauses or, to find locked rows, the ones that the statement's comment names.
//   - /*optional Field else ...*/ ... /*end*/: The alternative, at a site that lacks the column.
//
// Two reads are put together at run time, since the foreign key may be newer than the code: held with an EXISTS on a child
// table, to learn which key refused a row, and a count of parent rows, to learn which of them the shop holds. For that purpose
// too, lock, merge_lock and a lookup may run with another locking clause.
//
// # Adding a feed
//
// The cycle knows no feed by name. A new one, here NAME, needs these:
//
//   - generator/config/NAME.go: Its settings, with a field in Capture, a call in inherit, and their keys in ccdgen.schema.json
//     and docs/reference/mapping.md.
//   - generator/internal/plan/NAME.go: Its decisions and refusals, with a case in Table.plan and its name in takenPackages. It
//     sets Table.Queue if the probe can tell that it has work, and Table.Set if several tables share a job.
//   - generator/internal/render/feeds.go: A case that lists its statements, in the order in which they run.
//   - templates/feed/NAME/: A define for each statement, and the template NAME.capture, which writes the Go literal that names
//     them.
//   - runtime/feed/NAME/: A ccd.Capture and its ccd.Feed; Join, if tables share a job; Needs, which gives check an ibmi.Needs.
//   - cmd/ccdgen/feeds.go: A blank import of that package, so that go mod vendor copies it.
//   - cmd/internal/cli: Its name in scaffold.Captures, for init, and a reader in summary/capture.go, for diff --summary.
//   - cmd/internal/e2e/fixtures/property/NAME/: A small project on which the property test runs.
//
// A feed gives each batch an Order, which says how far the shape may trust it:
//
//   - Ordered. For: A queue with an identity column. A key that a change vacates: Is re-read; in a table generated for source
//     order, only if it is marked.
//   - Unordered. For: A queue with a timestamp only. A key that a change vacates: Is re-read, as is every key whose order is a
//     guess.
//   - Logged. For: Whole transactions from a log. A key that a change vacates: Is re-read only if it is marked.
//   - Unsourced. For: Files and push. A key that a change vacates: Keeps its row if it is marked.
//
// Its receipt starts with a format byte, and a newer one is refused. Batch.Next streams a batch that is larger than memory.
//
// # What is versioned
//
//   - ccdgen.yaml, deploy.yaml, snapshots. Where its version is: version. Now: 1.
//   - Control tables. Where its version is: ccdgen_meta.format. Now: 1.
//   - Receipts. Where its version is: The first byte, which also tells the feeds apart. Now: Each feed's first.
//   - Generated code against the runtime. Where its version is: ccd.Contract. Now: 1.
//
// A program refuses a version that is newer than its own. The files of state_dir and the JSON in the control tables have no
// version of their own, and go by the control tables'.
//
// # When a format changes
//
// cmd/internal/e2e/upgrade/testdata/v1 is a deployment of format 1 that died in mid-work: its configs, snapshots, state_dir and
// MySQL, with unconfirmed receipts, every feed's position, a half-done load, marks, a reject and bookmarks. The tests carry on
// from it. Never edit it or record it again. If a change breaks them, it would break a user's upgrade.
//
//   - A new key in a config, or field in a snapshot: Keep the version if a file without it means what it did. An older program
//     refuses the key by name.
//   - A new field in a receipt or in Progress: Keep the version only if its absence means the old behaviour, and an older
//     program, which drops it, loses nothing. Shards are upgraded one by one.
//   - Any other change of a receipt: Take the feed's next byte: each feed has those up to the next feed's first (1, 16, 32, 48,
//     80, 96). Go on reading the old one.
//   - A new control table that the program can do without, as ccdgen_pulse: Keep the version if the program works until setup
//     has made it, and an older program that ignores it claims nothing false.
//   - Any other control table or column, state_dir, or any other change of stored JSON: Raise format in
//     runtime/internal/mysql/setup.go. setup only creates what is missing, so give it the steps from the old format, safe to
//     repeat and with ccdgen_meta last, and have Attach ask for setup until then.
//   - A key or field that changes its meaning: Raise that file's version, and go on reading the old one.
//
// With each new version, record a new folder beside the old ones, as the package's comment says.
//
// # Words
//
//   - site: One source machine. A group is the sites that have the same tables.
//   - job: One feed at one site, with one or more tables and one progress row. Each mini-cycle commits in one MySQL
//     transaction, which other jobs may share.
//   - listing: One entry of a source table in ccdgen.yaml. Several share a job: the feed reads their shared table, and
//     Spec.ForListings gives each its own cells.
//   - feed: What yields a site's changes, as raw images, with a receipt that only the feed can read.
//   - shape: What writes changes to a MySQL table.
//   - prune: Removing from the source exactly the changes that a committed receipt names.
//   - reconcile: A resumable pass over a table on both sides, which writes what the source has. load runs one. Stored progress,
//     statement names and some messages call it a walk.
//   - scan: A reconcile that writes only what differs, and is kept in memory. It is all that a table without capture gets.
//   - place: A record's member and number, where they are in the key. Its numbering is what the catalog shows of the events
//     that change places.
//   - repair: Writing what verify found to differ: key by key, or by a reconcile.
//   - claim: A row at a site that says which deployment prunes a change table. Without one, a tally of the sequence numbers
//     finds those that were never read.
//   - stray: A MySQL row whose key holds a looked-up id that no code leads to.
//   - pass: A looked-up code going from one row to another. It changes a token in MySQL, and each job that finds a new token
//     reconciles.
//   - reject: A change that could not be applied, stored whole but for its masked values.
package internal
