// Package ccd is what generated code links against: the description of a
// project's tables, the cycle that carries a site's changes into MySQL, and the
// scheduler that runs it.
//
// One mini-cycle is
//
//	Feed.Extract -> Shape.Apply + receipt (one transaction) -> Feed.Prune
//
// and Job.Step is the only code that takes those steps.
//
// # Version and receipt
//
// Each job has a row in ccdgen_progress, with a version that only grows. Every writer reads the version before it reads the
// source. It then locks the row and commits only if the version is unchanged, adding one. Mini-cycles, reconcile chunks and
// retries of rejects all do so. A writer that was overtaken writes nothing and starts again.
//
// A batch's rows commit together with its receipt, which names the change rows that were read, in an explicit transaction that
// checks its session first. After a crash or a lost reply to COMMIT, the receipt is there exactly if the data is.
//
// # Exact prune
//
// A change table is a queue, read from its head with no high-water mark, so a row that commits late is read later. The prune
// deletes the receipt's rows and no others. A process that finds a receipt unpruned, and did not leave it so itself, raises the
// version and finishes the prune before it extracts.
//
// Change table:
//
//   - With an identity column. A row is known by: Its number, within the timestamps of its unbroken run. To finish an
//     interrupted prune: Delete the rows whose checksums match the receipt. Another row under one of its numbers starts a
//     reconcile.
//   - With a timestamp only. A row is known by: RRN, timestamp, entry type and key. To finish an interrupted prune: Delete
//     those rows again. Even that name can repeat, so re-read the receipt's keys too.
//
// If a first prune finds rows missing, something else has removed or renumbered them. That raises an alert and starts a
// reconcile. If the confirmation fails, the reconcile is committed apart. Only a process that dies before it can do so forgets
// it.
//
// # When a prune happens
//
// A prune follows its batch at once. It holds the progress row's lock, for at most timeout, until a second transaction has
// confirmed it. With an identity column, whoever repeats it goes by checksums, so run spares both machines some of that work:
//
// What run does:
//
//   - It prunes without the lock. The job's next batch confirms the prune, or else one transaction for the whole fleet, which
//     leaves the versions as they are. For which jobs: Those of LiveAudit with an identity column, or of triggers, with no
//     reconcile, no waiting key and no failure in the last minute. No other process may have written the site's progress in
//     that minute. What you see: unpruned stays 1 in ccdgen_progress for up to 10 s after the job's last prune. After a pause
//     or an outage it stays until the next poll that can confirm it.
//   - It leaves applied rows in the change table, and prunes several batches together. Each receipt names them all. Each
//     extract still starts at the head of the queue, and knows them by their checksums. For which jobs: Of those, the LiveAudit
//     jobs that had another batch within four polls, and are polled at least every 7.5 s. Not with a history, a limit on
//     sessions, or quiet hours about to begin. What you see: Up to 99 applied rows stay for six polls, or 15 s and a poll if
//     that is less. A delete or a key change has them pruned at once. run also tries when it stops, or finds the job paused. A
//     throttle or an outage keeps them longer. verify waits for them as for any queued change.
//
// After a crash, such a prune is finished like any other that was interrupted. If the kept rows are not all there at the next
// extract, that raises the same alert as a prune would, unless a check for drift or another writer has come first.
//
// Two processes can meet in a prune that has no lock. The one that finds the receipt raises the version, and finishes the
// prune. If the other then finds none of its rows, it takes that for the cause and says nothing, so a second consumer goes
// unnoticed that once. If it finds only some, or nobody has finished the prune, it reconciles the table, with a warning in
// place of the alert. If new rows have meanwhile taken both the numbers and the timestamps of all its rows, it deletes them
// unnoticed. A process of 0.1.0 may raise that alert for no reason when it first meets today's.
//
// go test -C cmd/internal/e2e ./together -run BesideAnother -seeds 20 shows this on random histories. A real process works
// alone, and then a second joins it on the same jobs: today's, or 0.1.0. They are killed, replies are lost at both ends, and
// some prunes are slow. At each prune, MySQL must have every new row that has left the queue.
//
// # Shared transactions
//
// A store's few changes fall on several tables. So run commits the small batches of a site's jobs in one transaction, together
// with those of other sites that are ready. In a busy fleet it waits up to 0.25 s for them. It never waits for a site. Each job
// keeps its own version and receipt, and commits only if its version is unchanged.
//
// A batch is shared if it has fewer than 100 changes, empties its queue, and comes in a known order: by an identity column, the
// journal or SQL Replication. Its job must have no reconcile, no waiting key and no failure in the last minute.
//
//   - Another process has the job's progress row: That job goes alone, and so do the site's later jobs, which may have its
//     children.
//   - A job meets a bad row or a held row that it cannot pass over, or has to ask its site after its first statement: Its
//     writes are undone. It and the site's later jobs go alone, and the others commit.
//   - Anything else fails, such as a statement with several sites' rows, the check for drift or the commit: Every job repeats
//     its batch alone, and so finds whether the fault is its own.
//
// # Re-reads
//
// When the change rows leave a doubt, ccdgen reads the key from the application table and writes what is there. Any later
// change of that key is still queued, so reading ahead does no lasting harm.
//
// If the site is slow, the transaction is rolled back and then repeated with the answer, under the same version.
//
// A key that a batch would leave absent is re-read. SET K = K + 1 can be captured as 1 to 2, then 2 to 3, and the second change
// only looks as if it empties 2.
//
// A row outside a filter may have the key of one inside, and never touches it. A re-read takes only the row that passes the
// filter. Where a before image may be incomplete, the source is asked before the change deletes anything.
//
// # Marks
//
// A MySQL table with columns of its own, other unique keys, foreign keys or triggers is written in source order. So are the
// keys of any other table that a batch changes, or changes to. A re-read sees the future and could leave such columns on the
// wrong row. So with an identity column a key is marked when a row lands on it while MySQL holds it, or during a reconcile. A
// vacated key is re-read only if:
//
//   - it is marked, or its row moves onto a key that is held;
//   - a reconcile, a reject's retry or a waiting key may have been written ahead of a queued key change, and the queue has not
//     been empty since;
//   - the table has a filter, and the before image may be incomplete.
//
// In a table that is otherwise written as a net effect, every vacated key is re-read. If the source has a row there that no
// mark explains, the key waits. So does a deleted key that the source has filled again, with an identity column: a queued
// insert then writes over the old row, and a queued key change deletes it first.
//
// If another row holds a unique value that a change needs, that row is first brought up to date from the source. In a swap, one
// of the two is parked on a spare value within the transaction. No row that the source has is deleted to make room. With a
// timestamp only, a row that clashes on a unique key added since generation waits, and stops the job if it still clashes once
// the queue is empty, as a swap of two values does.
//
// # Key changes
//
// Any table may have children, even in a database that ccdgen's account cannot see, and a delete would run their ON DELETE
// CASCADE. So a key change is an UPDATE in every mirror: also when it waits, when the row moves again, and when rejects retry
// applies it. A plain table is one that is generated for the net effect.
//
//   - A shift, as by SET K = K + 1, or lines renumbered one by one: In a plain table, it writes the batch's run of key changes
//     from its free end.
//   - A reconcile or a repair finds the old key gone, and the key change is queued: It reads the head of the queue, up to
//     20,000 rows, before it deletes. The key waits if a key change there names it, or if the queue is longer.
//   - The same, and the key change is a reject: The old row stays for rejects retry, and verify shows it as extra.
//   - With a timestamp only, a batch changes a row that MySQL lacks, or moves one onto a key that is taken: It reads the same
//     head of the queue, and adds the earlier key changes that lead to those keys or away from them.
//   - The new key is taken by a row that a re-read or a reconcile wrote ahead of the queue: That row is deleted with foreign
//     keys unchecked, and the UPDATE follows in the same transaction, so that the children of both end at the new key.
//
// That replacing needs a table without triggers, lookups, on_delete or a unique key on a column of its own. Unless the table is
// plain, it also needs no foreign key to or from a replicated table, and a reconcile or a repair since the queue was last
// empty.
//
// Children do not follow in these cases:
//
//   - The feed gives no pair: scan, a change that only a reconcile finds, SQL Replication with updates: delete_insert, or
//     timestamp-only images that cannot be paired: It is deleted, with its cascades.
//   - A re-read finds the old key gone, and capture has yet to deliver the key change: It is deleted, with its cascades.
//   - A sweep cannot see the queued key change: the queue cannot be read or, after a clear, is too long: It is deleted, with
//     its cascades.
//   - The new key is taken, and the table allows no replacing, or the children of the two rows would collide: It is deleted,
//     with its cascades.
//   - A swap of keys; a new row at the old key while the change waits, or before a timestamp-only change is applied: It stays
//     and gets the other row's values. Children and own columns stay with the key.
//   - A shift that two batches share, that meets a reconcile or a repair, that comes from files or pushes, or whose table is
//     not plain: As in a swap. The row at the key that the shift empties is deleted, with its cascades. Where ccdgen cannot
//     tell that the next row moves on too, it replaces that row instead, and the children of both end on one key.
//   - With a timestamp only, changes are read out of order, and the queue has over 20,000 rows with the batch's own, a key is
//     used again, or the table's key has a lookup: It may be deleted with its cascades, or its children may end on another row.
//     An identity column prevents that.
//   - After a reconcile, a repair, or a key change that had to wait, and before the queue is next empty, a row leaves a key
//     that the source has since given to another: As in a swap.
//   - A key change was rejected, and the row changes its key again before the retry: The retry deletes it, with its cascades.
//   - Other sites' rows refer to it, as the stores' do to a warehouse's: They follow one by one, so a second row is inserted at
//     the new key, and the old one's other unique values are parked. Once the last has left, the old row replaces the second.
//     Where it cannot, it is deleted. If the table has such values and known children of the shop's too, the change waits.
//
// # Unsure and balance
//
// With a timestamp only, the order of changes and the pairing of before and after images are guesses. So these keys are re-read
// too:
//
//   - a key in more than one change of the batch;
//   - every key of a timestamp that holds more than one image or one pair;
//   - every key of the batch, unless it held the whole change table, unsure is clear and the balance is zero.
//
// A before and an after image count as one update if they are their timestamp's only pair, or have neighbouring record numbers.
// So children follow a statement that changes many keys. A wrong guess can put children and MySQL's own columns on the wrong
// row. It cannot leave a replicated value wrong, since both keys are re-read.
//
// An image whose partner is not in the batch stays in the change table for up to pair_wait, while the other rows go on. After
// that it is applied alone, as a delete or an insert. No image waits while the balance is not zero, or if the batch's lone
// images cancel.
//
// unsure is set by a batch that leaves rows behind or has an unpaired image, and by a prune that was interrupted or found rows
// missing. A whole, paired batch clears it. The balance is before images minus after images, with sums of their timestamps and
// keys so that two lone images do not cancel. Both are in the receipt.
//
// # Reconcile
//
// A reconcile reads the source's rows and writes them, then reads MySQL's keys and deletes those that the source lacks. It goes
// in chunks under the version, between mini-cycles, and resumes after a crash. load and verify --repair write by the same
// rules. A row that a key change may have yet to move is left to run. One starts by itself after:
//
//   - a clear, a refresh, or journaled changes applied or removed, which delete nothing themselves;
//   - the end of a table's journaling, and its new start;
//   - an image whose partner has not come within pair_wait;
//   - a failover to a server that lacks the last commits;
//   - rows missing at a prune, or an unknown entry that an operator skipped;
//   - numbers that left a change table unread, or a claim that was taken over;
//   - a change of mapping;
//   - a site gaining or losing an optional column, or narrowing a column;
//   - a renumbering of a table by record number, or a change of a table's members.
//
// A reconcile that would delete more than max_delete_share of a site's rows, and at least 100, waits for approve. After a clear
// or a refresh it waits only with on_clear: hold, which also drops the floor of 100.
//
// # Waiting keys
//
// Jobs run independently, so a child row can come before its parent. Its key is then noted in MySQL, in the batch's
// transaction, and the queue goes on. The same holds when the parent's table is the shop's own, for a lookup that finds
// nothing, for a parent whose replicated children have yet to leave it, and for a row that the shop has locked. A later change
// of the key replaces the one that waits, and a key change that waits stays an UPDATE, unless a new row takes the old key
// meanwhile. At a site of files or pushes, and for a key change of a row that the shop holds, the note holds the row too.
//
// Waiting keys are re-read and tried when the job's queue is empty: as soon as this process has written the table at the other
// end of the foreign key, and otherwise after 1 second, 2, 4 and so on up to 5 minutes. run --once exits with 1 if any is left.
//
// Rows can wait for each other: two that refer to one another, or a parent and its children that were renumbered together.
// MySQL checks a foreign key row by row, so no order passes. The site's waiting rows are therefore written in one transaction,
// under the version of each of their jobs. A statement that MySQL refuses runs again with foreign_key_checks = 0, and before
// the commit the statements parent_N and children_N of apply.sql check every foreign key of the rows so written. A row that
// fails is rolled back and goes on waiting.
//
// An unchecked delete or key change would run no cascade. So such a row first lets go of its parents in the circle, by NULL or
// by its new values, and is then deleted or moved with every key checked. Only if that cannot be done does it go unchecked, and
// never if the shop's rows are seen to refer to it.
//
// # Locked records
//
// An RPG program holds a record's lock for as long as its screen is open. ccdgen never waits for such a lock, and never takes a
// value from an uncommitted read. It reads application tables WITH CS SKIP LOCKED DATA, and then finds what that passed over:
//
//   - The same keys WITH UR: The locked rows.
//   - The other keys WITH CS USE CURRENTLY COMMITTED: Rows whose delete is not committed. Their committed values are used.
//
// A locked row's key waits, and its row in MySQL stays as it is. It is tried again at least every 15 seconds, and the table's
// other rows go on.
//
//   - status: waiting. A table whose load or reconcile passed a row over is not loaded.
//   - load: Copies the rest, and exits with 1. run finishes it.
//   - verify: Waits for as long as --wait says, and then calls the key undecided. The table is not equal.
//
// In four cases a lock holds up its whole job, though not the site's others: a staging table needs the row, the row has just
// changed its key and cannot wait at the old one, it holds a unique value that another row needs, or a history has to tell its
// change from a copy's. The job is then failing, and goes on by itself.
//
// Change tables are still read WAIT FOR OUTCOME, since only an open transaction locks their rows.
//
// # Bad rows and rejects
//
// A bad row is one whose own values cannot be read, or that MySQL refuses for them: by a type, a check, a partition, a
// generated column or a trigger. A lock, a missing parent or a fault of the server never makes one, and the change waits. An
// error that ccdgen does not know counts as the server's.
//
// Sessions run in strict mode, and no statement uses REPLACE or IGNORE. A batch that fails is halved until the row is found,
// also within a source transaction, and everything before it is applied. The job then stops, naming site, table, column and
// remedy, and tries again every 10 seconds.
//
// Each try re-reads the row. Once it has been corrected or deleted at the source, the job goes on by itself with the row's
// present values. A history cannot take other values, so it stores that change as a reject.
//
// With on_bad_row: reject, or rejects skip, the change is stored whole as a reject in the batch's transaction, less the values
// of its masked columns. rejects skip takes one row, or the bad rows of the one source transaction that stopped the job.
// rejects retry re-reads the keys, so it never brings back an old value. An unknown entry type stops its job under either
// setting.
//
// # Drift
//
// Both sides are compared with the generated definitions at start, every drift_interval, and before an error is blamed on a
// row. Each commit also checks the MySQL tables that it wrote, while it holds their metadata locks. A difference that could
// damage a value stops the job. An added column is a warning, unless it has joined the source's key. A new trigger, child or
// index in MySQL stops nothing.
//
// # The version outside MySQL
//
// A backup holds data and receipts alike, so nothing in it shows that it was restored. Each process therefore keeps the
// versions that it has seen in state_dir. A lower one in MySQL marks the job's tables as needing repair, until a reconcile has
// finished. It keeps the server's id too. If that has changed, as in a failover, the reconcile starts by itself. The next
// commit takes a version above all those seen, so that a return to the old server shows too. Until a job's version has been
// read on the new server, its freshness is not moved on there.
//
// # The shop's locks
//
// The shop comes first. Say that a checkout holds one row of a batch of 1,000. ccdgen writes the other 999 and commits. The
// held row's key waits, and is written once the checkout has ended and the job's queue is empty. Meanwhile status says waiting,
// and the table is not fresh.
//
// No session of yours should wait more than 1.5 seconds for ccdgen. Where nobody minds waiting, as before a shop opens, a
// longer shop_wait in deploy.yaml allows larger batches. The times below grow with it, but for MySQL's own lock timeout, which
// ccdgen's sessions set to 1 s.
//
//   - A batch begins: Locks its rows with FOR UPDATE SKIP LOCKED. It does not wait for one of them, so they cause no deadlock.
//   - A row is found held again, as when checkouts overlap on it: Begins a later try by waiting for that row, for up to 0.5 s
//     and with nothing else locked.
//   - A table is slow to write: Sizes its batches to take 0.4 s, but not below 100 rows.
//   - A batch of over 100 rows has held its locks for 0.5 s: Rolls it back if any session on the server waits for a row, and at
//     1 s in any case. It tries again with a quarter. A smaller batch is rolled back at 1 s, and only if someone waits.
//   - Small batches share a transaction: Takes no further site into it after 0.2 s. It gives way as a large batch does, and
//     each is then written alone.
//   - A statement waits for another lock: a parent row, a gap, an insert that is not committed, a table: Rolls back after about
//     0.5 s, or 1 s for a table. New rows whose parents are held then wait together. For any other lock it closes in on the
//     change, which waits alone. Where many meet such a lock, whole runs of inserts, deletes and key changes wait, and updates
//     go on.
//   - A site takes 0.5 s to answer while rows are locked: Rolls back at once, and writes the batch again when the answer has
//     come.
//
// To end its own statement, ccdgen sends KILL QUERY from another of its sessions, which needs no privilege. It reads
// Innodb_row_lock_current_waits to see whether anyone waits.
//
// Some work cannot leave a row behind: a source transaction from a journal or SQL Replication, a pushed request, a staging
// table, a key change of a parent that other sites refer to, and a change that needs the key of a held row whose delete or key
// change waits. It gives way whole and is tried again, and later changes wait behind it. After 15 seconds the job is failing,
// and goes on trying. run --once and load also try for 15 seconds, and then exit with 1.
package ccd
