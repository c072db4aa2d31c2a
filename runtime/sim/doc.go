// Package sim is the database/sql driver "ccdsim": a simulated IBM i in a SQLite
// file that `ccdsim create` made. Import it for its side effect.
//
// A DSN is the file's path, with options after a "?" as in a URL:
//
//	latency=20ms    a delay for each round trip
//	decimal=comma   numbers are cast to text with a decimal comma
//	mapping=error   a value that cannot be converted fails its query, and does not arrive as NULL
//	password=...    for a site that demands one
//
// Errors have the methods SQLState() string and SQLCode() int, with Db2's values.
//
// # Commands
//
// In a project, run it as go tool ccdsim. Flags go before or after the file. The exit status is 1 for a statement that fails,
// and 2 for bad usage or a site that cannot be created or opened.
//
//   - create SITE.db --project DIR [--group NAME]: Creates a group's tables and QSYS2 from DIR/schemas, and what its capture
//     kind needs.
//   - create SITE.db --ddl FILE... [--library NAME]: Creates the tables as written, and captures none.
//   - workload SITE.db --project DIR [--seed N] [--changes N]: Makes random inserts, updates, key updates and deletes in the
//     project's tables.
//   - exec [--no-capture] [--job NAME] SITE.db < script.sql: Runs a script. The first error stops it and names its line.
//     --no-capture keeps its changes from change tables, triggers and journals.
//
// create makes missing folders and never overwrites a file. The site reports IBM i 7.5, or what --release says. SQL
// Replication's Capture is started, unless --no-capstart is given.
//
// workload works from any project's config and snapshots. Its values suit each column's rules and its type on both sides, and
// keep the unique and foreign keys of both. A lookup gets a code that another table of the group has; failing that NULL, or a
// code that may wait. The same seed on the same rows gives the same changes. A table without a key gets identical rows, and is
// changed by record number. A table that is replicated by member is changed in all of its members. With triggers, run capture
// start first. workload writes no flat files, and refuses a table whose NOT NULL foreign key in MySQL has a parent that it does
// not fill.
//
// exec prints rows as TSV without a header: NULL for NULL, CHAR without its padding, bytes in hexadecimal, and \t, \n, \r, \0
// and \\ for those characters. A script is UTF-8, or UTF-16 with a byte order mark.
//
// In a script:
//
//   - Names: LIB.T, LIB/T, system names; unqualified ones are looked for in the group's library first; SET SCHEMA.
//   - Queries: Joins, subqueries, set operations, recursive WITH, VALUES, GROUP BY, windows, labelled durations, common scalar
//     functions.
//   - Changes: INSERT (many rows, or a query), UPDATE, DELETE, TRUNCATE.
//   - DDL: CREATE and DROP of a SCHEMA, TABLE, INDEX, VIEW, ALIAS or TRIGGER; ALTER TABLE to add, drop or alter a column, add a
//     key or restart an identity; LABEL ON, COMMENT ON. GRANT, REVOKE and LOCK TABLE do nothing.
//   - CL: CALL QSYS2.QCMDEXC('...'), for record numbers, members and journals.
//   - Registers: CURRENT TIMESTAMP, CURRENT SERVER, QSYS2.JOB_NAME; USER and SESSION_USER, which are CCDSIM.
//   - Constants: Exact decimals of up to 63 digits; X'..', BX'..', G'..', N'..', UX'..'; datetimes in Db2's and ISO's forms.
//
// Lengths, types and NOT NULL, which a primary key implies, are checked for each row, and unique keys at the end of a
// statement, so SET K = K + 1 works. An omitted column takes its default, else NULL, else zero, blanks or the current time.
// Bytes such as x'404040' or x'000000' in a DECIMAL or NUMERIC column store bad decimal data: HEX shows it, and fetching it,
// casting it or copying it in a script is SQL0802. LiveAudit and SQL Replication pass its bytes on.
//
// # Transactions
//
// A statement commits by itself, outside commitment control, unless a transaction is open. BEGIN, START TRANSACTION or SET
// TRANSACTION ISOLATION LEVEL opens one; SAVEPOINT, ROLLBACK TO SAVEPOINT, RELEASE SAVEPOINT, COMMIT and ROLLBACK follow. A
// script that ends with one open is rolled back and fails. With --job NAME, or Site.Job in Go, it stays open for that job's
// next script, so several jobs can interleave:
//
//	echo "BEGIN; DELETE FROM ITEM WHERE SKU = 1" | ccdsim exec --job NIGHTLY s001.db
//	echo "INSERT INTO ITEM VALUES (2, 20)"       | ccdsim exec s001.db
//	echo "ROLLBACK"                              | ccdsim exec --job NIGHTLY s001.db
//
// SELECT ... FOR UPDATE locks the rows of one table, as an RPG program does while its screen is open. It prints nothing, and
// opens a transaction if need be:
//
//	echo "SELECT * FROM ITEM WHERE SKU = 2 FOR UPDATE" | ccdsim exec --job EDIT s001.db
//	echo "COMMIT"                                      | ccdsim exec --job EDIT s001.db
//
// While a job's transaction is open:
//
//   - A client reads WITH CS or WAIT FOR OUTCOME: It waits for a row that is locked, changed or deleted, and fails with SQL0913
//     after 60 seconds. It passes over an inserted one, where a real machine would wait.
//   - A client reads with SKIP LOCKED DATA: The rows that no job holds.
//   - A client reads with USE CURRENTLY COMMITTED, or names no isolation: The last committed state, at once.
//   - A client reads WITH UR or WITH NC, or any script reads: The uncommitted rows.
//   - Anyone else changes one of its rows, or takes a key that it gave up: SQL0913, at once.
//   - A table that it changed is altered, cleared or reorganized: SQL0913.
//
// A rollback does not undo DDL. TRUNCATE in a transaction deletes row by row.
//
// # Record numbers
//
// RRN(T) gives a row's relative record number, and a test of it for equality or a range costs no scan. A table without a unique
// key can hold identical rows. An insert into an SQL table takes the lowest deleted record. An insert into a DDS file goes to
// the end, until CHGPF REUSEDLT(*YES).
//
//	echo "CALL QSYS2.QCMDEXC('RGZPFM APPLIB/SALES KEYFILE(*FILE)')" | ccdsim exec s001.db
//
// A command may be in lower case, and its first parameters need no keywords. Keywords that change nothing here, such as TEXT
// and LOCK, are accepted; an unknown one is SQL0443 with CPF0006. In Go, Site.Command runs a command.
//
//   - CHGPF L/F REUSEDLT(*YES), *NO. Effect: Starts or ends the reuse of deleted records. Journal: CG.
//   - RGZPFM L/F [KEYFILE(*FILE)], KEYFILE(L/INDEX). Effect: Renumbers from 1, in the order of arrival or of the key. Journal:
//     RG, RM. LiveAudit: RG.
//   - RGZPFM L/F ALWCANCEL(*YES). Effect: The same, by moving rows in transactions. It also takes KEYFILE(*RPLDLTRCD), and
//     fires no trigger. Journal: DL and PX for each move, then CE. LiveAudit: DL and PT for each move.
//   - CLRPFM L/F. Effect: Clears; the next row is number 1. Journal: CR. LiveAudit: CR.
//   - CPYF L/F L/G MBROPT(*ADD), *REPLACE. Effect: Inserts the rows, in key order unless FROMRCD or TORCD is given, and fires
//     triggers. It takes FROMMBR, TOMBR, CRTFILE, NBRRCDS and FMTOPT. *NOCHK copies bytes into character, packed, zoned and
//     date fields. Journal: CR for *REPLACE, then an insert for each row. LiveAudit: The same.
//   - CRTDUPOBJ F L *FILE TOLIB NEWOBJ. Effect: Copies files, by name, F* or *ALL: with their triggers unless TRG(*NO), and
//     with DATA(*YES) their rows, at the same numbers. Journal: CT, JM.
//   - CRTLIB L; RMVPFTRG L/F [TRG(T)]. Effect: Creates a library; removes a file's triggers.
//   - SAVOBJ F L *SAVF SAVF(L/S). Effect: Saves files into a save file, or onto a device of any name, in place of what that
//     held. Journal: MS.
//   - RSTOBJ F L *SAVF SAVF(L/S). Effect: Brings rows back at their saved numbers, and a missing file too. It takes RSTLIB,
//     MBROPT and FILEMBR, and fires no trigger. Journal: MR. LiveAudit: Nothing.
//   - CRTSRCPF L/S; CRTPF L/F SRCFILE(L/S). Effect: Creates a source file; compiles DDS that has fields of types A, P, S and L,
//     keys, UNIQUE and CCSID. Journal: CT, if the library has a QSQJRN.
//   - DLTF L/F; CRTSAVF, CLRSAVF. Effect: Deletes a file or a save file; creates or clears a save file. Journal: DT.
//   - PWRDWNSYS RESTART(*YES). Effect: An IPL: breaks connections, rolls back open transactions, empties each QTEMP and zeroes
//     the counters below. Journal: The rollbacks.
//
// QSYS2.SYSPARTITIONSTAT has a row for each member, and reads none of the member's rows.
//
//   - TABLE_PARTITION, SYSTEM_TABLE_MEMBER, PARTITION_NUMBER: The member's name, and its place from the oldest.
//   - NUMBER_ROWS, NUMBER_DELETED_ROWS: Rows and deleted records, with uncommitted changes.
//   - CREATE_TIMESTAMP, LAST_SAVE_TIMESTAMP, LAST_RESTORE_TIMESTAMP: When it was added, saved and restored.
//   - CLEAR_OPERATIONS: Since the last IPL: CLRPFM, MBROPT(*REPLACE), and TRUNCATE outside a transaction.
//   - COPY_OPERATIONS: Since the last IPL: copies into the member.
//   - REORGANIZE_OPERATIONS: Since the last IPL: RGZPFM with ALWCANCEL(*NO).
//
// # Members
//
// Each member has its own record numbers and unique keys. Capture and ALTER TABLE cover all members. SQL reads and writes the
// oldest one, and an alias reaches another:
//
//	CALL QSYS2.QCMDEXC('ADDPFM APPLIB/SALES Y2025');
//	CREATE OR REPLACE ALIAS QTEMP.Y2025 FOR APPLIB.SALES (Y2025);
//	INSERT INTO QTEMP.Y2025 SELECT * FROM APPLIB.SALES;
//
// An alias may name a member that is not there. Using it is SQL0204, and so is using a file without members.
//
// create makes the members that the config names in full, in that order. It then adds more until there are as many as the
// snapshot counts, or one: the first is named after the file, and the others M2, M3 and so on.
//
//   - ADDPFM L/F M. Effect: Adds a member. Journal: MC, JM.
//   - RMVM L/F M. Effect: Removes members: one, Y* or *ALL. Journal: MD. LiveAudit: MD.
//   - RNMM L/F M NEW. Effect: Renames a member. Journal: MN, under the new name, with both names as its data. LiveAudit:
//     Nothing.
//   - CLRPFM L/F M, RGZPFM L/F M. Effect: As above, for a member by name, *FIRST or *LAST.
//
// QTEMP belongs to one connection or script, and is emptied when that ends. With --job NAME it belongs to that job, until an
// IPL. It holds aliases and tables, which the catalog does not list. A connection's alias in QTEMP needs no authority, and
// writes nothing to the site's file.
//
// # Capture
//
//   - liveaudit: The change tables. One that the snapshot lacks is derived: every column, nullable, then the timestamp, the
//     entry type, the record number and the member where the table is replicated by them, and any sequence.
//   - trigger: Nothing: the deployment's capture start installs the rest.
//   - journal: The configured journals, with IMAGES(*BOTH). Other sites list their tables in JOURNALED_OBJECTS, but keep no
//     entries.
//   - sqlrep: The CD tables with IBMSNAP_UOW, IBMSNAP_REGISTER, IBMSNAP_PRUNCNTL and IBMSNAP_SIGNAL, or the CCD tables, derived
//     where the snapshot lacks them.
//   - scan: Nothing. A view of the snapshot is created as a table, so that it can be filled.
//
// # LiveAudit
//
// On an application table:
//
//   - INSERT: PT.
//   - UPDATE: UB and UP for each row, in RRN order.
//   - DELETE: DL.
//   - TRUNCATE: One CR.
//   - ENDJRNPF; STRJRNPF: EJ, and then nothing; JM.
//
// A change table that has the columns for the record number and the member gets them in each row. A row such as CR has the
// member, and the number 0.
//
// APYJRNCHG and RMVJRNCHG are not simulated: change the rows with --no-capture, and insert the AY and AZ, or RC and RZ,
// yourself. A statement on a change table is taken as written. ALTER TABLE changes only the table that it names, and capture
// matches columns by name. A table that a script creates is not captured, and neither is a change made through the driver.
//
// # Triggers
//
// A trigger is AFTER INSERT, UPDATE [OF ...] or DELETE, FOR EACH ROW, with an optional WHEN. Its body is one INSERT, UPDATE or
// DELETE, or several in BEGIN [ATOMIC] ... END; there are no variables and no IF. SET OPTION is ignored, and ALTER TRIGGER
// enables or disables one.
//
// Triggers fire for scripts and for the driver, in either MODE once the statement has changed all its rows. One that fails
// undoes the statement with SQL0723. CLRPFM and TRUNCATE fire none, and fail on a table that has a delete trigger, unless
// IGNORE DELETE TRIGGERS is written.
//
// A copy by CRTDUPOBJ or RSTOBJ RSTLIB has the same triggers, whose bodies name the same tables. One that was in its table's
// library moves to the copy's, and one whose name is taken gets a suffix such as _000001.
//
// # Journals
//
// TABLE(QSYS2.DISPLAY_JOURNAL(...)) takes arguments by position or name, and selects by receiver, sequence, timestamp, code,
// entry type, object, member, job, user and commit cycle. A range of sequence numbers costs only its own entries. COUNT_OR_RRN
// has each row's record number, also with IMAGES(*AFTER). OBJECT names the member, unless the entry is of code D.
//
//   - Insert; update; delete: PT, or PX at a reused RRN; UB and UP; DL.
//   - Transaction: SC before its first change, then CM or RB. COMMIT_CYCLE is the SC's sequence number, and 0 outside one.
//   - Rollback, newest first: DR for an insert, BR and UR for an update, UR for a delete.
//   - Savepoint set; released; rolled back to: SB; SQ; the rollback's entries, then SU.
//   - Table cleared; created, altered, dropped: CR; CT, CG, DT. A new table is journaled if its library has a QSQJRN.
//   - Journaling started, ended; receiver changed: JM, EJ; NR, then PR.
//
// Every thirteenth sequence number is left out. A missing journal or receiver is SQL0443 with CPF9801, a range across a deleted
// receiver CPF7053, and a start past the last entry that can be read CPF7054. After a query fails with SQL0443, its connection
// fails every statement with SQL0519. A site made with --release 7.3 refuses the COMMIT_CYCLE and INCLUDE_INTERNAL parameters.
//
// Tests compare the record images with IBM's Toolbox for Java: decimals, integers, floats, the characters of every code page,
// and each date and time format. A journaled table stores U+001A for a character that its column's CCSID lacks, or U+FFFD in a
// double-byte graphic column. The length of mixed text counts bytes, with its shifts, and bytes whose shifts do not pair are
// SQL0330 when cast to text. A double-byte GRAPHIC is padded with x'4040' in a record image, but with U+0020 in a SELECT, where
// a real machine gives U+3000. A DECFLOAT field is zeros, and a large object 32 zero bytes.
//
// CALL QSYS2.QCMDEXC('...') runs these commands too.
//
//   - CHGJRN JRN(L/J) JRNRCV(*GEN) [SEQOPT(*RESET)]: Attaches the next receiver: QSQJRN0002, and so on. A reset fails while a
//     commit cycle is open.
//   - CHGJRN JRN(L/J) MINENTDTA(*FILE), *FLDBDY, *NONE; also on CRTJRN: Leaves unchanged fields out of updates, or stops that.
//   - CHGJRN JRN(L/J) JRNCACHE(*YES), *NO; also on CRTJRN: The receiver counts new entries, but no read returns them until a
//     commit, a rollback, a change of receiver, 256 entries, *NO or the cache wait.
//   - CHGJRNA CACHEWAIT(n): Sets that wait, from 1 to 600 seconds of real time. It starts at 30, and QSYS2.SYSTEM_STATUS_INFO
//     shows it.
//   - RVKOBJAUT OBJ(L/J) OBJTYPE(*JRN), *JRNRCV; GRTOBJAUT: Takes a journal or a receiver from all clients, or gives it back.
//     Reading it is SQL0443 with CPF9802, and JOURNAL_RECEIVER_INFO leaves such a receiver out.
//   - RVKOBJAUT OBJ(QSYS/CHGJRN) OBJTYPE(*CMD); GRTOBJAUT: The same for any command. Running it is SQL0443 with CPD0032.
//   - DLTJRNRCV JRNRCV(L/R): Deletes any receiver but the attached one.
//   - CHGJRNOBJ OBJ((L/F *FILE)) ATR(*IMAGES) IMAGES(*AFTER): Drops UB and the image of DL, outside transactions.
//   - CRTJRNRCV JRNRCV(L/R); DLTJRN JRN(L/J): Creates a receiver for CRTJRN; deletes a journal that records no table, and
//     leaves its receivers for DLTJRNRCV, which takes R*.
//   - CHGJRN JRN(L/J) JRNSTATE(*STANDBY), *ACTIVE: Stops recording rows and transactions, or starts again.
//   - CRTJRN JRN(L/J) [JRNRCV(L/R)], STRJRNPF FILE(L/F) JRN(L/J) IMAGES(*BOTH), ENDJRNPF FILE(L/F): Creates a journal; starts
//     and ends journaling.
//   - SNDJRNE JRN(L/J): Adds a user entry.
//
// # SQL Replication
//
// Each change becomes a row with the operation I, U or D. IBMSNAP_ columns are filled by name. A CD table without
// IBMSNAP_COMMITSEQ shows uncommitted rows and keeps rolled-back ones, except those undone to a savepoint; only a commit writes
// to IBMSNAP_UOW. Other tables show committed changes only. Nothing prunes them, and changes through the driver are not
// captured.
//
// Each CD table has a registration, and a subscription whose Apply qualifier is the config's or CCDGEN. Changes are captured
// while the registration's STATE is A and its CD_OLD_SYNCHPOINT is not NULL.
//
//   - A clear, RMVM or ENDJRNPF: No row. STATE becomes I, and CD_OLD_SYNCHPOINT and the subscription's SYNCHPOINT NULL.
//   - A pending CMD CAPSTART in IBMSNAP_SIGNAL, with a MAP_ID: Starts the registration at once, and answers a SYNCHPOINT of
//     zeros. Clients can signal too.
//   - A pending CMD CAPSTOP, with LIBRARY.TABLE: Makes the registration inactive.
//
// A table that is replicated by record number has IBMQSQ_RRN. A CCD table gets a D for each row of a clear, unless it has that
// column. A restore or RGZPFM ALWCANCEL(*NO) leaves no trace, where IBM's Capture would call for a full refresh.
//
// # The driver
//
// Several processes can use a file at once; their writers take turns through the file SITE.db-turn.
//
// CHGJOB CCSID(277) changes one connection. CHGUSRPRF USRPRF(CCDSIM) CCSID(277), through QSYS2.QCMDEXC, has new connections
// spell names in that CCSID, in statements and in the catalog. Scripts keep to 37.
//
// # Rewrites
//
// One pass over a statement's tokens tracks each expression's type and applies these rules. No statement is known by name.
// Sites with the same tables share the cached result.
//
//   - Table and column names: t100, c0: looked up in the catalog, in exact case.
//   - RRN(C): The rowid, as a BIGINT. Each member is a table of its own.
//   - Text and FOR BIT DATA comparisons: Collations that pad with blanks and order by CCSID 37.
//   - Decimals: Text under a numeric collation; arithmetic and SUM are exact, in Go.
//   - Dates, times, timestamps: Text of a fixed width.
//   - CAST, HEX, most scalar functions: A Go callback for the operand types, or nothing where the value cannot change.
//   - ?, CAST(? AS type): Converted once, when bound. A marker that has no type is SQL0418.
//   - CURRENT TIMESTAMP, CURRENT SERVER: The site's clock, read once a statement; the file's own identity.
//   - ORDER BY: NULL sorts highest.
//   - FETCH FIRST n ROWS ONLY: LIMIT n.
//   - FOR READ ONLY, WITH CS, WAIT FOR OUTCOME and their like: Dropped, but noted for unjournaled tables and open transactions.
//   - A view: Its query, translated where it is used.
//   - UPDATE, DELETE: A query for the rows, which are then changed by RRN.
//
// The catalog has QSYS2's SYSTABLES, SYSCOLUMNS, SYSCOLUMNS2, SYSCST, SYSKEYCST, SYSINDEXES, SYSKEYS, SYSPARTITIONINDEXES,
// SYSPARTITIONSTAT, SYSSCHEMAS, SYSVIEWS, SYSTABLESTAT, SYSTRIGGERS, SYSTRIGDEP, JOURNALED_OBJECTS, JOURNAL_INFO and
// JOURNAL_RECEIVER_INFO, and QSYS.QADBKATR, SYSIBM.SYSDUMMY1 and SYSIBMADM.ENV_SYS_INFO, each with its main columns.
// QSYS2.ACTIVE_JOB_INFO lists only the job SCPF, whose JOB_ACTIVE_TIME is that of the last IPL.
//
// # Faults
//
// cmd/internal/testbed/site operates a site from Go. Faults are kept in the file, so they reach the open connections of every
// process. They never affect ccdsim exec. ccdsim fault sets the first three.
//
//   - Faults.Down: 08S01 on an open connection, 08001 on a new one.
//   - Faults.Hung, Faults.Latency: No answer, or a late one; 57014 when its context ends.
//   - Faults.Password: 28000 for another password, with its length; RefusedSignOns counts them.
//   - Faults.FailBefore, FailAfter, Seed: 08S01 for a share of statements, before or after they take effect.
//   - Faults.HalfDelete: 57033 for a share of DELETEs, with half of the rows gone.
//   - Faults.Poison: SQL0443 for a share of queries, and then SQL0519 on that connection.
//   - Faults.RecordWait: SQL0913 after that long a wait for a lock, in place of 60 seconds.
//   - Faults.CatalogCCSID: The catalog's names in that CCSID, whatever the profile's.
//   - Faults.Tally: Nothing; it adds a line to that file for each fault that strikes it.
//   - SetJournaled(false): SQL7008 for a change without WITH NC.
//   - SetAuthorized(false): SQL0551.
//   - FreezeClock, ShiftClock: Equal or earlier timestamps. The clock is UTC otherwise.
//   - Refresh, Reorganize, Tx.InsertAt: RS and RR rows; renumbered RRNs; chosen RRNs.
//
// For ccdgen's own tests, within one process, sim.SetHook runs a function before and after each statement, which can fail it,
// block it or change the site, and sim.Stats counts statements, rows fetched or changed, and open connections. For load, use
// Site.Update with markers, Site.Fill and Site.Clone.
//
// # How it differs from an IBM i
//
//   - A query reads a snapshot, and a site runs one change at a time. A client's transaction holds the whole site, and is
//     journaled as commit cycle 0.
//   - Any Unicode text fits any CCSID, unless a journal records the table, and all text sorts by CCSID 37, with the characters
//     that it lacks last.
//   - It accepts some SQL that Db2 refuses: reserved words as names, ungrouped columns, any statement length.
//   - Comparing bad decimal data is no error; it sorts above all numbers. HEX of a datetime or a DECFLOAT is not Db2's internal
//     form.
//   - Identity columns accept given values, and continue above them. They have no cache, so NEXT_IDENTITY_VALUE is exact.
//   - Snapshots hold no column defaults. Foreign keys and checks are not enforced. Views are read-only.
//   - Any table can have members, and MAXMBRS is not enforced. ALTER TABLE keeps record numbers. A reorganize, a copy or a
//     restore happens at once, so no other job's change falls inside it.
//   - A table has at most 1,900 columns. Writes are not synced, so a site survives kill -9 but not a power cut.
package sim
