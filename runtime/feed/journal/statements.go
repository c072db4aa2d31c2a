package journal

import (
	"embed"
	"slices"
	"strconv"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

//go:embed journal.sql
var files embed.FS

var (
	entriesSQL     = ccd.NamedSQL(files, "journal.sql", "entries")
	transactionSQL = ccd.NamedSQL(files, "journal.sql", "transaction")
	newestSQL      = ccd.NamedSQL(files, "journal.sql", "newest")
	tryReceiverSQL = ccd.NamedSQL(files, "journal.sql", "try_receiver")
	unlistedSQL    = ccd.NamedSQL(files, "journal.sql", "unlisted")
	cacheSQL       = ccd.NamedSQL(files, "journal.sql", "cache")
	cacheWaitSQL   = ccd.NamedSQL(files, "journal.sql", "cache_wait")
)

// reads gives the statements for a range of entries, and for one of a transaction.
// Those of an earlier generator cannot tell how far a read got, and need 7.4, so they are not used.
func (s *Statements) reads(largeImages bool) (entries, transaction *ccd.Statement) {
	if largeImages || !slices.Contains(s.Entries.Markers(), "tail") {
		return entriesSQL, transactionSQL
	}
	return s.Entries, s.Transaction
}

// journalArgs are those of a statement about the journal as a whole.
func (f *feed) journalArgs() ccd.Args { return named("library", f.site.library, "journal", f.Name) }

// displayArgs are those of a call of DISPLAY_JOURNAL on one receiver, with more as in named.
func (f *feed) displayArgs(r receiverID, more ...string) ccd.Args {
	args := named(append(more, "library", f.site.library, "journal", f.Name, "receiverLibrary", r.Library, "receiver", r.Name)...)
	args.Journal = f.journal()
	return args
}

func digits(n int64) string { return strconv.FormatInt(n, 10) }
