package plan

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/generator/internal/expr"
)

// Rules gives the digest for ccd.Table: of the settings that decide a table's
// rows, by their meaning. Sizes, order, spacing and spelling are no part of it.
//
// Deployments store it, and reconcile a table when it changes. So the same
// settings must give the same digest for ever, and a new setting adds a line only where it is used.
func (t *Table) Rules() string {
	var lines []string
	t.listRules(func(setting, name, value string) {
		if value != "" {
			lines = append(lines, fmt.Sprintf("%s %q %q", setting, name, value))
		}
	})
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return fmt.Sprintf("%x", sum[:8])
}

// listRules gives each line of the digest. A setting that is not used has an empty value.
func (t *Table) listRules(add func(setting, name, value string)) {
	for _, c := range t.Columns {
		add("holds", c.Name, c.family())
		add("date", c.Name, c.rule.Date)
		add("time", c.Name, c.rule.Time)
		add("blank", c.Name, c.rule.Blank)
		if yes, no := c.flag(); c.rule.Flag != "" {
			add("flag", c.Name, yes+"/"+no)
		}
		if c.ccsid() != c.CCSID {
			add("ccsid", c.Name, fmt.Sprint(c.ccsid()))
		}
	}
	t.addValueRules(add)
	for name, text := range t.config.Constants {
		add("constant", strings.ToLower(name), "="+text)
	}
	add("shape", "", strings.Join(t.config.Shapes, " "))
	if t.Filter != nil {
		add("filter", "", t.meaning(t.Filter))
	}
	for _, c := range t.Derived {
		add("derive", strings.ToLower(c.Name), t.meaning(c.Expression))
	}
	add("scope", "", strings.Join(scopeWords(t.config.Scope), " "))
	if t.ByMember() {
		add("members", "", strings.Join(t.Members, " "))
	}
	if t.Scans() {
		// A capture that takes over has none of the changes since the last scan.
		add("capture", "", "scan")
	}
	add("shared key", "", t.taggedKey())
	t.lookupRules(add)
	t.deleteRules(add)
	add("hook", "", t.config.HookVersion)
}

// family is the same for two types if one can be a widening of the other.
func (c *Column) family() string {
	return map[kind]string{
		textKind: "text", bytesKind: "bytes", integerKind: "integer", decimalKind: "decimal", floatKind: "float",
		boolKind: "truth", dateKind: "date", timeKind: "time", timestampKind: "timestamp",
	}[c.stored]
}

// meaning spells an expression with each of its tokens in one way, and with the sizes that its result shows.
func (t *Table) meaning(e *Expression) string {
	words := slices.Clone(e.code.Words)
	for i, word := range words {
		if word == "!=" {
			words[i] = "<>"
		}
		if !expr.IsName(word) {
			continue
		}
		words[i] = config.Name(word)
		if c := t.findColumn(words[i]); c != nil {
			words[i] = fmt.Sprintf("%q", c.Name)
		}
	}
	text := plainCondition(words)
	if sizes := e.code.Sizes; sizes != nil {
		text += fmt.Sprint(" ", slices.Sorted(slices.Values(sizes)))
	}
	if nulls := e.code.Nulls; nulls != nil {
		text += fmt.Sprintf(" %q", slices.Sorted(slices.Values(nulls)))
	}
	return text
}

// plainCondition spells a valid expression with the terms of each OR, AND and IN in
// order, and with no parentheses but its own.
func plainCondition(words []string) string {
	for _, operator := range []string{"OR", "AND"} {
		if terms := termsOf(words, operator); len(terms) > 1 {
			return "(" + sortedTerms(terms, operator) + ")"
		}
	}
	words = unwrapped(words)
	switch in := outerIn(words); {
	case len(words) > 0 && words[0] == "NOT":
		return "NOT " + plainCondition(words[1:])
	case in >= 0:
		return strings.Join(words[:in+1], " ") + " (" + sortedTerms(termsOf(words[in+1:], ","), ",") + ")"
	}
	return strings.Join(words, " ")
}

// outerIn finds an IN that no parentheses enclose, or gives -1.
func outerIn(words []string) int {
	depth := 0
	for i, word := range words {
		depth += nesting(word)
		if depth == 0 && word == "IN" {
			return i
		}
	}
	return -1
}

func sortedTerms(terms [][]string, operator string) string {
	var spelled []string
	for _, term := range terms {
		spelled = append(spelled, plainCondition(term))
	}
	slices.Sort(spelled)
	return strings.Join(slices.Compact(spelled), " "+operator+" ")
}

// termsOf splits at an operator, except within parentheses or a BETWEEN.
func termsOf(words []string, operator string) (terms [][]string) {
	words = unwrapped(words)
	start, depth, between := 0, 0, false
	for i, word := range words {
		depth += nesting(word)
		switch {
		case depth > 0:
		case word == "BETWEEN":
			between = true
		case word == "AND" && between:
			between = false
		case word == operator:
			terms = append(terms, words[start:i])
			start = i + 1
		}
	}
	return append(terms, words[start:])
}

// unwrapped takes off the parentheses that enclose all the words.
func unwrapped(words []string) []string {
	depth := 0
	for i, word := range words {
		depth += nesting(word)
		if depth == 0 && (i == 0 || i < len(words)-1) {
			return words
		}
	}
	if len(words) == 0 {
		return words
	}
	return unwrapped(words[1 : len(words)-1])
}

func nesting(word string) int {
	switch word {
	case "(":
		return 1
	case ")":
		return -1
	}
	return 0
}

// scopeWords gives a scope's tokens, each in one spelling.
func scopeWords(scope string) (words []string) {
	for _, word := range scopeToken.FindAllString(scope, -1) {
		switch {
		case strings.TrimSpace(word) == "":
		case word[0] == '\'':
			words = append(words, word)
		default:
			words = append(words, strings.ToLower(strings.Trim(word, "`")))
		}
	}
	return words
}
