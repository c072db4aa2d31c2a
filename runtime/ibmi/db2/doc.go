// Package db2 registers the database/sql driver "ccddb2", through which db2:
// sources reach an IBM i. A main package links it with a blank import.
//
// Under the build tag db2 the driver wraps github.com/ibmdb/go_ibm_db, which
// needs cgo and either IBM's clidriver or unixODBC; db2.mk in this folder has a
// make target for each. Without the tag no C library is needed, and connecting
// fails with a message that says how to build.
//
// The driver honours context deadlines, never repeats a statement, and returns
// a value exactly or not at all. Errors from the server have the methods
// SQLState() string and SQLCode() int, and their text holds no password and no
// row value.
//
// # Errors
//
// Each error has Db2's SQLSTATE and SQLCODE. Where a library gives only a general state, they come from the message id.
//
//   - A refused sign-on (SQL30082N, any CWBSY message): 28000.
//   - No connection, or no answer to the sign-on by the deadline or within 30 s: 08001.
//   - A lost link (SQL30081N, any CWBCO message), or a panic in the driver: 08xxx.
//   - A deadline during a statement, which may or may not have run: 57014.
//   - A warning that text could not be converted; or that the server replaced bad decimal or date data with NULL: 22021; 22023.
//
// The server's text is shown for sign-on, link, lock, object and syntax errors, with passwords removed. Other messages can
// quote a row, so only their state and code are shown; the server job's log has the text.
//
// # Traps and defences
//
// Trap in go_ibm_db or the client:
//
//   - NUMERIC (zoned) arrives as a float: Decimals are selected and fetched as text.
//   - Multi-byte text is cut without an error: Text is fetched as UTF-16, long values in pieces. A value that does not fit is
//     an error.
//   - An empty string, or a value of 65,535 bytes, arrives as NULL: ccdgen reads the length itself.
//   - Dates shift with the local time zone: Dates and times travel as text. Such a result column, or a time.Time argument, is
//     refused.
//   - The next row overwrites a value: Values are copied.
//   - Deadlines are ignored: The call returns at the deadline, the statement is cancelled and the connection is closed.
//   - Each call to a silent host holds a thread: One sign-on at a time for an address, and none while a call to it is stuck.
//   - A dead connection stays in the pool: It is dropped on its first error. Others are probed before use after such an error,
//     or after 30 s idle.
//   - database/sql repeats a statement that has run: It may retry only if nothing was sent.
//   - A failed commit leaves autocommit off: The connection is closed.
//   - Panics and leaked handles: The known paths are avoided. A panic becomes an error, and closing frees every handle.
//   - Reads see uncommitted rows: Statements say WITH CS.
//   - A value that cannot be converted arrives as NULL, with no warning: It is a bad row.
//   - A DELETE on an unjournaled change table fails with SQL7008: Prunes say WITH NC.
//   - trace anywhere on the command line prints the password, and -trace FILE deletes FILE: go_ibm_db never sees the arguments.
//
// A call on a link that died silently ends only when TCP gives up, and until then its site gets no new connection: keep TCP
// keepalive short on the host. Closing a statement or connection on such a link can take 5 s beyond a deadline. A crash inside
// the C library ends the process.
//
// # What has been tested
//
// Nothing has run on an IBM i, or through IBM's client libraries. Run check against a site first, and make test-ibmi if you can
// spare a library.
//
//	.ci/install-odbc    # Debian: unixODBC, PostgreSQL and its ODBC driver, Apache Derby
//	make test-odbc
//
// The stand-in is PostgreSQL 15 behind unixODBC 2.3.11 and a proxy that rewrites the Db2 dialect.
//
//   - The ODBC build and the defences: Each trap is shown on the stand-in with the bare driver, and its defence with ours.
//   - Replication: cmd/retail carries 1,800 changes from three stand-ins, with a writer for each table, late commits and a
//     killed session at each site. MySQL ends equal.
//   - Generated statements: Derby runs the example's, as written or with Db2 for i's own clauses respelled, except those with
//     RRN. cmd/internal/e2e/derby/testdata/generated.txt has each reason.
//   - introspect and check: Run on the simulator's and the stand-in's QSYS2, both of which we wrote.
//   - sql: sources: Each feed runs through the simulator's driver, made to give other types and errors. MySQL's and SQLite's
//     drivers show values, errors and a refused sign-on.
//   - Read uncommitted: Only that WITH CS is sent. PostgreSQL has no dirty reads, and its readers do not wait for locks.
//   - SQL7008, IBM's message ids, fetch warnings: Imitated by the tests, not captured from IBM's software.
//   - The clidriver build: Never compiled against clidriver, and never run. It compiles against a header with clidriver's
//     integer handles and 32-bit lengths.
//   - IBM i Access ODBC, TLS, licences, code pages, the connection strings: Never run.
//
// # The SQL against IBM's reference
//
// A model read the statements of every feed, of reconciles, introspect and check, the CL in remedies, and the SQL and CL of
// make test-ibmi. Only the opening of each IBM page was at hand, about 2,000 characters, and some pages only for 7.1, 7.2 or
// 7.6. That seldom reaches the end of a list of columns or parameters. The probes are those of the django-db2-for-i project, on
// 7.5 through IBM i Access ODBC 1.1.0.29.
//
//   - JOURNAL_RECEIVER_INFO, JOURNALED_OBJECTS and DETAILED_INFO of ACTIVE_JOB_INFO came after 7.3's first release: Keep the
//     Db2 PTF group current: DETAILED_INFO needs level 11 on 7.3. The levels for the two views were not found, nor any page
//     that has the first before 7.5. check fails a journal feed that lacks it.
//   - CHGJRN is shipped with public *EXCLUDE: A remedy that names it is for the administrator. make test-ibmi tries less
//     without it.
//   - DROP COLUMN raises inquiry CPA32B2, which an ODBC job answers by cancelling: Run ccd_undo.sql and the output of --undo
//     where you can answer it.
//   - USE CURRENTLY COMMITTED waits if Db2 finds no committed version of a row: The read is late, and still right.
//   - A CASE or a || with an operand in CCSID 65535 gives bit data: Columns of bytes get neither. Constants are assumed to have
//     a real CCSID.
//   - RRN is not unique in a partitioned table: check fails such a change table.
//
// No other was found:
//
//   - FETCH FIRST, FOR READ ONLY, WITH CS, and then SKIP LOCKED DATA, USE CURRENTLY COMMITTED or WAIT FOR OUTCOME: IBM's syntax
//     for 7.3 and 7.4 allows them together, in this order. A probe saw WITH CS SKIP LOCKED DATA pass over a locked row.
//   - CASE ... THEN 'NULL': Agrees with IBM's rules for result types and CCSIDs, as far as they were at hand. Its other result
//     is always character data: graphic text is cast to UTF-8 first.
//   - CHAR(x, ISO), DELETE ... WITH NC, GRANT USAGE ON SCHEMA; CAST of markers and NULL, with CCSID and FOR BIT DATA: IBM's
//     reference. SUM(...) OVER needs 7.3.
//   - RRN, HEX: IBM's reference. RRN always names a base table and never stands beside a grouping aggregate, and HEX gets less
//     than its 16,336 bytes.
//   - DISPLAY_JOURNAL: its authorities, the parameters up to ENDING_RECEIVER_LIBRARY, "CURRENT_USER": IBM's pages. Its other
//     parameters and most columns: public code.
//   - SYSTRIGDEP, SYSTABLESTAT, the names in SYSTRIGGERS; JOB_ACTIVE_TIME without special authority: IBM's pages.
//   - The columns of SYSPARTITIONSTAT; JOURNAL_IMAGES: Published output of a real machine.
//   - The columns of JOURNAL_INFO, JOURNAL_RECEIVER_INFO and SYSPARTITIONINDEXES; ENABLED and OPERATIVE of SYSTRIGGERS; RRN in
//     a DELETE and in ORDER BY: Public code. Probes saw the values *ACTIVE, ATTACHED and YES.
//   - Relabelling a CCSID by way of bit data; HEX of a number that holds blanks: IBM's pages, or published by others.
//   - FETCH FIRST ?, 8,192 markers, a row of 32,766 bytes, the text of a timestamp, ENV_SYS_INFO, SAVEPOINT, errors as HY000
//     with an SQLCODE: Probes.
//   - ALTER TABLE with several clauses and no commas; widening an integer, a decimal or text without an inquiry: Probes.
//   - EXISTS only in a WHERE and with no marker in its select list; no IN with a subquery in a CASE: Probes saw the other forms
//     fail.
//   - FETCH FIRST in a nested table expression, in each part of the probe's UNION ALL: Not checked in that place. If a site
//     refuses the probe, each job looks for its own work.
//   - The CAPSTART signal: Public DDL and code for Db2 on other platforms. IBM's pages on the control tables of IBM i were not
//     at hand.
//
// No source was at hand for these: the rules of CREATE TRIGGER beyond its clause order; CREATED of SYSTRIGGERS; the length of
// NULL_VALUE_INDICATORS; most parameters of CL commands.
//
// What could not be confirmed is listed in docs/reasons/assumptions.md, with the command that tries it on your own machine.
package db2
