// Package hazards holds a scenario for each way in which replicators are known
// to lose or damage data. It has only tests. After "make fixtures":
//
//	go test -C cmd/internal/e2e ./hazards -run 'TestHazards/late-commit'
//	go test -C cmd/internal/e2e ./hazards -run 'TestHazards/key-shift//timestamp,ordered,MySQL'
//
// A hazard is a txtar file in testdata/scenarios. Its comment says what must
// hold, and each of its files is a case; one named "before" leads every case.
// A case drives a deployment's command line, in process, between simulated sites
// and a real server. It ends with the oracle: MySQL equals the sites, and the
// change tables are empty. A failure prints the statements that led to it.
//
// # Variants
//
// A case runs on MySQL and on MariaDB, in each fixture that has its tables. A
// fixture is a feed (identity, timestamp) and an apply strategy (net, ordered),
// generated from fixtures/hazards/STRATEGY/schemas/FEED.yaml. To put a new feed
// through the hazards, add its config, run "make fixtures", and list it in newSuite.
//
// The journal and trigger fixtures run on MariaDB only with -every-server. Without it,
// a case runs on MySQL 8.0 in one of the variants that it has on MySQL.
//
// The surroundings are hostile throughout. The servers default to a sql_mode that
// is not strict and has NO_BACKSLASH_ESCAPES, to REPEATABLE READ and to packets
// of 1 MiB, and the process's time zone has daylight saving.
//
// # Lines
//
// A line is a command. One that starts with a blank continues the line above,
// and one that starts with # is a comment. Before a command may stand, in order:
//
//	[trait]  only in variants that have the trait: a feed, a strategy or a server
//	@2       at site 2, which is made and deployed at first mention; otherwise site 1
//	!        exit status 1, a refusal, or no match is what is right
//	?        exit status 0 or 1 will do
//
// These choose the runs of a case:
//
//	tables ITEM DETAIL  the tables to deploy; otherwise ITEM
//	only TRAIT...       the variants
//	with NAME A B C     a run for each value, as ${NAME}
//	sweep               a run for each ${N} from 1, until a trap is not reached
//
// These work on a site:
//
//	sql SCRIPT           Db2 statements, captured
//	quiet SCRIPT         the same, not captured
//	job NAME SCRIPT      sql in a job, whose transaction may stay open (BEGIN)
//	cl COMMAND           such as CHGJRN
//	seed SCRIPT          sql, then sync
//	fill N STATEMENT     N times, with 1 to N for each ?
//	changes UB('A',1)#7@2 CR()
//	                     LiveAudit rows of the first table, by hand and under one
//	                     timestamp; #7 is the sequence number and @2 the RRN
//	scramble SEED        moves the first table's change rows to other RRNs
//	clock 2024-11-03 01:50:00, refresh TABLE, reorganize TABLE
//	fault hung | down | half-delete | password WORD | none
//	address SITE[?OPTIONS]  deploys the site with that one's machine
//	libraries OURS: THEIRS  and with these names for its libraries
//
// These work on MySQL and the deployment:
//
//	mysql SCRIPT
//	session STATEMENT    on a connection that stays open, to hold locks
//	backup, restore      of every table, ccdgen's too
//	set KEY: VALUE       in deploy.yaml; "dsn OPTIONS" adds to its target
//	app ARGUMENTS        runs a command; sync is "app run --once"
//	start ARGUMENTS      runs it in the background, until wait or stop
//	generate             calls the generator on MySQL as it is now
//	remedy               runs the ALTER that the last output gave
//
// These check:
//
//	sql QUERY => A 1, B 2     and mysql QUERY => none
//	holds A 1, B 2            the site's rows of the first table, in MySQL
//	out REGEXP                the output of the last command
//	never REGEXP              all output so far
//	count WHAT => 3 | 1..5    queued, sessions, sign-ons; and since the last command
//	                          began: rows, rows-at-once, source REGEXP, mysql REGEXP
//	eventually COMMAND        tries until it passes
//	equal                     the oracle; "differs REGEXP" may end a case in its place
//
// # Traps
//
//	before|after source|mysql|any [NUMBER|every] REGEXP => ACTION
//
// A trap springs at the first statement that matches, or the one of that number,
// or at every one until "calm". It must spring before the case ends, and "await"
// waits for that. Its action is any command, or one of:
//
//	cut          the link breaks: before, the statement is lost, and after, its reply
//	refuse 1213  MySQL answers with that error
//	hang         the source says nothing until the caller gives up
//	hold         the statement waits for "release", even if its sender has left
//	die          nothing more that the command sends arrives anywhere
package hazards
