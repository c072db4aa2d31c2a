package preflight

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

// Script gives the SQL with which an administrator prepares a site for the
// jobs, and the SQL that takes it back. libraries holds the site's own names.
func Script(specs []*ccd.Spec, libraries map[string]string, profile string) (setup, undo string) {
	var schemas, tables, changes, undos []string
	grant := func(privileges string, o ibmi.Object) {
		library := ibmi.Identifier(cmp.Or(libraries[o.Library], o.Library))
		schemas = appendNew(schemas, "USAGE ON SCHEMA "+library)
		tables = appendNew(tables, privileges+" ON "+library+"."+ibmi.Identifier(o.Name))
	}
	for _, spec := range specs {
		needs := ibmi.NeedsOf(spec, nil)
		for _, o := range append(readsOf(spec, needs), needs.Wishes...) {
			grant("SELECT", o)
		}
		for _, q := range needs.Queues {
			grant("SELECT, DELETE", q.Object)
		}
		changes = appendNew(changes, passage(needs.Setup, libraries))
		undos = appendNew(undos, passage(needs.Undo, libraries))
	}
	grants := "-- ccdgen reads the application tables, and deletes the changes that it has applied.\n"
	revokes := "-- This also takes away the same privileges if the profile had them before.\n"
	for _, privilege := range slices.Concat(schemas, tables) {
		grants += "GRANT " + privilege + " TO " + ibmi.Identifier(profile) + ";\n"
		revokes += "REVOKE " + privilege + " FROM " + ibmi.Identifier(profile) + ";\n"
	}
	// A feed may create the table that a GRANT names.
	slices.Reverse(undos)
	return strings.Join(append(changes, grants), "\n"), strings.Join(slices.Insert(undos, 0, revokes), "\n")
}

// claimsScript is Script for the tables in which a site keeps claims.
func claimsScript(specs []*ccd.Spec, libraries map[string]string, profile string) (setup, undo string) {
	var setups, undos []string
	for _, spec := range specs {
		for _, o := range ibmi.NeedsOf(spec, nil).Shared {
			table := ibmi.Identifier(cmp.Or(libraries[o.Library], o.Library)) + "." + ibmi.ClaimsTable
			grant := "GRANT SELECT, INSERT, UPDATE ON " + table + " TO " + ibmi.Identifier(profile) + ";\n"
			setups = appendNew(setups, passage(ibmi.CreateClaims(o.Library), libraries)+grant)
			undos = appendNew(undos, "DROP TABLE "+table+";\n")
		}
	}
	if len(setups) == 0 {
		return "-- These tables' feeds need no claims.\n", ""
	}
	return strings.Join(setups, "\n"), strings.Join(undos, "")
}

func appendNew(list []string, text string) []string {
	if text == "" || slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}

// passage gives a generated file with its opening comment, or nothing if it holds no statement.
func passage(s *ccd.Statement, libraries map[string]string) string {
	if s == nil {
		return ""
	}
	text := ibmi.Script(s, libraries)
	if text == "" {
		return ""
	}
	var comment strings.Builder
	for line := range strings.Lines(s.Text()) {
		words, ok := strings.CutPrefix(line, "--")
		if !ok {
			break
		}
		if words = strings.TrimSpace(words); words != "" && !strings.HasPrefix(words, "Code generated") {
			comment.WriteString(Comment(qualifier.ReplaceAllStringFunc(words, func(match string) string {
				library := strings.TrimSuffix(match, ".")
				return cmp.Or(libraries[library], library) + "."
			})))
		}
	}
	return comment.String() + text + ";\n"
}

// Comment makes an SQL comment of every line of text.
func Comment(text string) string {
	var b strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(text, "\r", "\n")) {
		b.WriteString(strings.TrimSpace("-- "+line) + "\n")
	}
	return b.String()
}

var qualifier = regexp.MustCompile(`[A-Z0-9_$#@]+\.`)
