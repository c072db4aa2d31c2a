package summary

import (
	"go/ast"
	"go/types"
	"strings"
)

// captureReaders puts each feed's Capture in words.
var captureReaders = map[string]func(literal) string{
	"liveaudit": readLiveAudit, "trigger": readTrigger, "journal": readJournal, "sqlrep": readSQLRep, "flatfile": readFlatFile,
	"feed": func(literal) string { return "scan" }, // a table's package has a scan of its own, and so imports that feed by this name
}

func readCapture(job *ast.File) string {
	for feed, read := range captureReaders {
		if capture := firstOf(job, feed+".Capture"); capture.isSet() {
			return read(capture)
		}
	}
	return ""
}

func readLiveAudit(capture literal) string {
	var form string
	switch sequence := capture.field("Sequence").text(); {
	case !capture.field("BySequence").isSet():
		form = "timestamp"
	case capture.field("ByTimestamp").isSet():
		form = sequence + " where a site has it, else by timestamp"
	default:
		form = sequence
	}
	return changeTable(capture) + " by " + form
}

func changeTable(capture literal) string {
	return capture.field("Library").text() + "." + capture.field("Table").text()
}

func readSQLRep(capture literal) string {
	text := "CCD table " + changeTable(capture)
	if capture.field("JoinOn").isSet() {
		text = "CD table " + changeTable(capture)
	}
	if capture.field("DeleteInsert").isSet() {
		text += ", with updates as delete and insert"
	}
	if capture.field("Prune").isSet() {
		text += ", pruned"
	}
	return text
}

func readJournal(capture literal) string {
	text := "journal " + capture.field("Library").text() + "/" + capture.field("Name").text()
	if jobs := capture.field("ExcludeJobs").texts(); len(jobs) > 0 {
		text += " without jobs " + strings.Join(jobs, ", ")
	}
	if capture.field("KeepRolledBack").isSet() {
		text += ", keeping rolled-back work"
	}
	return text
}

const flatFiles = "flat files named "

func readFlatFile(capture literal) string {
	text := flatFiles + capture.field("Name").text()
	for _, item := range capture.field("Dialect").items() {
		if pair, ok := item.Expr.(*ast.KeyValueExpr); ok {
			text += ", " + strings.ToLower(typeName(pair.Key)) + " " + strings.TrimPrefix(types.ExprString(pair.Value), "flatfile.")
		}
	}
	return text
}

func readTrigger(capture literal) string {
	return changeTable(capture) + " by triggers of layout " + capture.field("Layout").text()
}
