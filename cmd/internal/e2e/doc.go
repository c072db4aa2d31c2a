// Package e2e has no code. It is the module of the tests that need a server, and this says how all of ccdgen is tested.
//
//   - go test ./. Runs: The tests that stand beside their code. Needs: Go.
//   - make test. Runs: Those but the slowest, which compiles the golden projects; each feed, shape and command on a real
//     server; and a sample of the hazards and properties. Needs: MySQL 8.4 and MariaDB, which it installs.
//   - make test-all. Runs: Every other test that needs no C library. Needs: Also MySQL 8.0, Percona Toolkit, Java, Chromium and
//     the like, which .ci/install-* get.
//   - make test-odbc. Runs: The real driver, over unixODBC to PostgreSQL. Needs: .ci/install-odbc.
//   - .ci/run. Runs: All of them, the demo, go vet and golangci-lint with and without the db2 tag, and a check that generated/
//     is current. Needs: Debian, with Go.
//
// A skipped test fails .ci/run, with two exceptions, which it lists as left out: the tests that read ../shared where there is
// no such folder, and those that need a release's commit in an archive or a shallow clone. With CI_LOGS=DIR it keeps each
// test's output. Its temporary files go to /dev/shm if that has 12 GB free, which saves time.
//
// # The module of the tests that need a server
//
// cmd/internal/e2e has its own go.mod, so its dependencies reach no user's project. Git holds the inputs of its projects, in
// fixtures/, and make fixtures generates their code. Run that after a change of the generator or a template, and then any one
// test:
//
//	make fixtures
//	go test -C cmd/internal/e2e ./hazards -run 'TestHazards/late-commit'
//
// Every suite stands on the package rig: servers, simulated sites, deploy.yaml, the deployment's commands, and the oracle.
//
//	r := rig.Deployed(t, project, rig.MySQL(t))
//	r.SQL("INSERT INTO ITEM VALUES ('A', 1)")
//	r.App(0, "run --once")
//	r.Equal()
//
// The program under test connects as db.Target, an account with only the documented grants. The test's own connection, db.DSN,
// has every privilege.
//
// The oracle (cmd/internal/testbed/oracle) is the one judge of "MySQL equals the source". It shares no code with the apply
// path. A new suite runs in make test-all, unless the Makefile's SUITES names it.
//
//   - hazards: A named scenario for each known way to lose a change, on MySQL 8.4 and MariaDB, and in one variant on MySQL 8.0.
//   - property: Random histories, batch sizes and crashes end equal, with record numbers, members and scans too. -seeds N runs
//     more.
//   - property/drawn: On drawn schemas and configs, no claim is false and no job stays stopped.
//   - commands, feeds, sqlrep, shapes, scripts, sources, fleet: A command, a feed, a source or a shape as a user meets it, with
//     the examples of the manual.
//   - ordinary: Keys that are unique only inside a filter, rows that wait for each other, and bad rows that get corrected, with
//     each kind of site.
//   - derived: Derived columns through each feed and shape, and their bad rows.
//   - masked: Masks through each feed and shape, and changes of their key. It searches the statements sent, every table, the
//     exports and the output for the clear values.
//   - lookups, shoptypes: Lookups, soft deletes and stamps; the types of a shop's own columns.
//   - trial: The program of make test-ibmi, on the simulator and the stand-in.
//   - locks: Loads, verifies and re-reads beside locked records and open transactions.
//   - guest: A shop's production MySQL: its locks, proxies, replicas, failovers, TLS, and changes of its tables, also by
//     pt-online-schema-change.
//   - together: Transactions that jobs and sites share, and prunes that come later or without the lock: what they save, each
//     way in which they fail, and two processes under faults, one of them the release.
//   - rpg: Files without a unique key, through each kind of renumbering; members; scans.
//   - meet: Several writers of one MySQL table; one source table listed twice, with each feed.
//   - rerule: Each rule is changed under a loaded table, and the rows end as diff --summary says.
//   - remedies: Printed commands and statements, run as they stand, end the fault and keep the user's data.
//   - testbed: The tests' own tools, the demo, and real processes under kill -9, restarts and a faulty network.
//   - upgrade: Today's code carries on from each earlier format, and refuses a newer one.
//   - release: Against each release: apidiff finds no incompatible change, every command and flag is still there, and a project
//     that it generated runs on today's runtime, before and after go generate.
//   - install: The archive and a git clone install outside the checkout, the tutorials and how-tos run as written, their
//     project builds from vendor/ alone, and public schemas replicate.
//   - driver, derby, jt400: Programs that we did not write judge the driver path, statements, derived values and record images.
//
// bench, soak and bigload there are programs, each with a make target of its name. remote runs a deployment of today or of the
// release on sites that its caller simulates.
//
// # Record numbers, members and scans
//
//	go test -C cmd/internal/e2e ./property -run TestRecords -seeds 240
//
// The project fixtures/records has a group for LiveAudit with a sequence, one for LiveAudit without, and one each for the
// journal, SQL Replication and scan. Among their tables are filters, staging tables and histories. Each group plays a history
// on each server for every eight seeds.
//
//   - Changes: Identical records, changed by record number in any member. With the journal, SQL Replication and scan,
//     transactions and rollbacks; with the journal, savepoints and IMAGES(*AFTER) too.
//   - Upkeep: REUSEDLT on and off; RGZPFM of both kinds, by key too; CLRPFM, CPYF, a save, a restore and an IPL.
//   - Members: Added, removed, renamed and renamed back, inside and outside the config's list.
//   - Operation: run, load and verify --repair, with batch_rows from 1 and either on_clear. Changes, upkeep and crashes fall
//     between their statements.
//
// After every few commands the site is left alone. run --once must then make MySQL equal, with no help but the first load and
// the approvals that status asks for. The oracle must agree with each ok of status and each equal of verify on the way.
//
// # Drawn schemas and configs
//
//	make property
//	make property PROPERTY_FLAGS='-pool 3 -seed 17'
//
// A pool is twelve projects, a plain one and a shop for each feed: LiveAudit with and without a sequence, triggers, a journal,
// SQL Replication, and flat records. The pool's number decides their tables and configs. They go through introspect and the
// generator, and are compiled together once, in the suite's testdata/. A seed then gives one history of each of a feed's two
// projects.
//
//   - Keys: Of one or two columns, of four types; chosen in the config; unique only inside the filter; not enforced by the
//     source; a second unique key.
//   - MySQL tables: Made by setup, or the shop's own, with a column of their own, a CHECK, or foreign keys: to another table,
//     to the same one, or both ways.
//   - Transactions: Inserts, updates, deletes and clears; renumberings, swaps and shifts of one key or of both at once, with
//     the children; rows that refer to each other; orphans.
//   - Bad values: Dates, flags, invalid decimal data and what the CHECK refuses, under either on_bad_row.
//   - Operation: run, load, verify and verify --repair, with batch_rows from 1; commits and crashes between their statements;
//     files that come late; push.
//   - A change of config: Another target, key, filter or rule, deployed in mid-history.
//
// After every command, the oracle must agree with each job that reads ok, each that the freshness view trusts, and each table
// that verify calls equal or repaired. The first two speak of the last poll, so they are checked if the source has not changed
// since. At some pauses and at the end, the test follows the remedies that status prints, and every job must come back to ok.
// Another site's rows in the same tables must not change.
//
// A history that fails is cut down to the steps that it needs. It is printed with its schema, its config, each command's
// output, and the command that plays it again.
//
//   - -pool N, -pools N. Default: 1, 1. Meaning: The first pool, and how many. make property takes 30.
//   - -seeds N. Default: 18. Meaning: The seeds of each pool. make property takes 100.
//   - -seed N. Meaning: Only this seed.
//   - -only TEXT. Meaning: Only the projects whose name holds it: shop, plain, journal or shop,flatfile.
//   - -shrink N. Default: 150. Meaning: The most replays for cutting a history down.
//   - -mariadb. Meaning: Use MariaDB even if MySQL is installed.
//
// # Shops
//
// A shop project has the same transactions, operation and checks, and draws the rules for a shop's own tables too. Each pool
// has every form of code, of reference and of meeting.
//
//   - Lookups: Of the other table, of the same one, both ways, and of a table of the shop's with site and where. In the key,
//     also of a table that is looked up in turn, or outside it; by one column, by two, or by another lookup's id; with missing:
//     null; with a foreign key or without.
//   - Parents: Late, missing, deleted, marked, renumbered, or kept out by a filter.
//   - on_delete: A stamp; a set of the table's own column, of a constant or of a mapped column; both.
//   - Codes: UNSIGNED, a number into text, digits into a number, trim: left, and a case-blind collation with its waiver. Some
//     keys do not fit, and some differ only in case.
//   - Other values: decimals, trim, null_if, ENUM, TINYINT(1), short text and TIMESTAMP with a zone, each with values that do
//     not fit.
//   - derive: Twelve expressions. Some read a looked-up code, and some fill a second unique key.
//   - mask: All three, and a hash in a second unique key.
//   - Tables that meet: Two source tables into one MySQL table; one source table listed twice, for two tables or for one.
//
// The oracle reads the looked-up table itself, and has the simulated site work out each derived value. A job may read ok over
// an id that is out of date only if the source has changed the row with that code since the tables were last equal, and never
// if the code has passed to another row. verify never may, and its repair must mend the id.
//
//   - Every command: A row keeps its id and created for as long as the source keeps its key. Under on_delete it does so through
//     a delete too.
//   - updated has moved if a value has, and not if the source has left the row alone. Each new stamp is in UTC, though the
//     session is at +05:30.
//   - No table and no output holds a masked value in clear.
//   - Each return to ok: A load, a repair or an update of every row to the same values changes nothing in MySQL.
//
// Not drawn: history and staging tables, scan, writers in different groups, and a foreign key from a table with on_delete to
// one without.
//
// # Tests that rewrite what they compare
//
//   - go test ./generator -update: The golden output and the refusals in generator/testdata.
//   - go test ./cmd -update: docs/reference/commands.md, from what --help says.
//
// # The chaos run
//
// Two processes of the real binary work at once on a simulated warehouse (timestamp only) and 20 stores (identity column), and
// on a private MySQL that flushes each commit, with a real replica. The sites make inserts, updates, deletes, key changes, and
// swaps and shifts of keys. Each process start draws batch_rows from 3 to 2,000 and a timeout of 1 to 5 seconds.
//
// A run has five rounds. The third has only one process at work, since beside another none prunes without the lock. In each,
// the storm goes on until it has had a fifth of the changes and of the faults. A site's workload waits while its queue holds
// about a quarter of its round's changes, so a round ends only if replication works under the faults. Then the same processes
// empty the queues, and run --once must exit with 0. An oracle that shares no code with the runtime compares every row and
// finds every change table empty. No repair is run. Refreshes and reorganizes come only in rounds 2 and 4, since their
// reconciles could hide a loss. So do a shop's codes that pass from row to row.
//
// The retail example has only tables with keys. So make chaos goes on to a second project, with a tenth of the changes and two
// sites for each of five feeds: LiveAudit with and without an identity column, the journal, SQL Replication and scan. It has
// tables by record number, which get duplicate rows, and tables by member. In rounds 2 and 4, or in a run of one round, the
// sites reorganize files with and without ALWCANCEL(*YES), and add, rename, clear and remove members. --project does the same
// to any such table of yours.
//
// A third project has a shop's own tables, with lookups, derived columns, stamps and soft deletes, by every feed. After a
// failover that loses commits, it brings flat files back from the archive as the log asks.
//
// Scans and some of those commands leave nothing in a queue. With such tables, the processes that went through the faults must
// therefore make MySQL equal before run --once, and only one with batch_rows of 25 or less is replaced. Nobody is there to
// approve a large delete, so max_delete_share is 1.
//
// MySQL is killed, restarted and failed over by turns. In rounds 2 and 4 it fails over to a replica that lacks the last
// commits. Two sessions of a shop lock rows and gaps for up to 3 seconds.
//
// Every site also holds record locks and fails queries with SQL0443, which spoils their connections. A journal's site turns
// JRNCACHE on and off.
//
// A fault is counted only if it met something. The seed fixes the random draws but not the timing, so counts vary. ccdsim help
// chaos lists the options, and make fixtures && go test -C cmd/internal/e2e ./testbed -run LosesNothing is a short run.
//
// # Derived values
//
// A test compares 200 drawn expressions on 25 drawn rows with Apache Derby. None has been compared with an IBM i.
//
//	go test -C cmd/internal/e2e ./derby -run Derived -derive-seed 2
//	go test ./generator/internal/expr -fuzz FuzzCompile
//
// # The journal
//
// Run make fixtures before those in cmd/internal/e2e.
//
//   - go test ./runtime/feed/journal: The decoder on bad fields, and on 158 decimal vectors from IBM's JTOpen test suite. One
//     has zones other than F, and is a bad row here. -fuzz FuzzRecord fuzzes it.
//   - go test -C cmd/internal/e2e ./jt400: The decoder against IBM's Toolbox for Java (.ci/install-jt400), on every code of
//     every code page. The test lists where they differ.
//   - go test -C cmd/internal/e2e ./feeds: Every type and script end to end; a reader of two tables beside interleaved
//     transactions; tables that stop alone, or are read from the table; the cache, 7.3, authorities and the pace of calls.
//   - go test -C cmd/internal/e2e ./rpg: Record numbers with after images, reorganizes, restores and members.
//   - go test -C cmd/internal/e2e ./property -run Journal: Random histories with transactions, savepoints, receiver changes,
//     gaps and crashes.
//   - go test -C cmd/internal/e2e ./hazards -run 'TestHazards///journal': The hazards that apply, and the journal's own.
//   - ccdsim chaos --project DIR: The chaos run, on a project made with --capture journal.
package e2e
