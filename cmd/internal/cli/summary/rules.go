package summary

import (
	"cmp"
	"fmt"
	"go/ast"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// rule is one of the planner's settings, as job.go lists it.
type rule struct{ name, column, text string }

var ruleLine = regexp.MustCompile(`^//\t([a-z_ ]+?)(?: ("(?:[^"\\]|\\.)*"))?: (.*)$`)

func readRules(job *ast.File) (rules []rule) {
	for _, comment := range job.Comments {
		if !strings.HasPrefix(comment.Text(), "The table's rules") {
			continue
		}
		for _, line := range comment.List {
			if parts := ruleLine.FindStringSubmatch(line.Text); parts != nil {
				column, _ := strconv.Unquote(parts[2]) // the table's own rules name none
				rules = append(rules, rule{parts[1], column, parts[3]})
			}
		}
	}
	return rules
}

func readDigest(job *ast.File) string {
	for _, t := range firstOf(job, "ccd.Spec").field("Tables").items() {
		return t.field("Rules").text()
	}
	return ""
}

// unrecorded are the rules that the first release had, and that cannot be read from its code.
var unrecorded = []string{"date", "time", "flag", "blank", "ccsid", "constant", "scope"}

// ruleChange has an empty text for a side that lacks the rule.
type ruleChange struct {
	name, column string
	was, now     string
}

func changedRules(was, now *table) (changes []ruleChange) {
	for _, r := range now.rules {
		old := was.ruleText(r)
		unknown := was.digest == "" && slices.Contains(unrecorded, r.name)
		if old != r.text && !unknown {
			changes = append(changes, ruleChange{r.name, r.column, old, r.text})
		}
	}
	for _, r := range was.rules {
		if now.ruleText(r) == "" {
			changes = append(changes, ruleChange{r.name, r.column, r.text, ""})
		}
	}
	return changes
}

// ruleText gives the text of t's rule that has the name and the column of another.
func (t *table) ruleText(like rule) string {
	for _, r := range t.rules {
		if r.name == like.name && r.column == like.column {
			return r.text
		}
	}
	return ""
}

// mayCoverOthers reports whether a scope may have grown over another writer's rows. That is no part of the
// digest, so that taking a writer out of the config never has "run" delete what it wrote.
func mayCoverOthers(was, now *table) bool {
	narrowing := rule{name: "scope beside other writers"}
	return was.ruleText(narrowing) != "" && was.ruleText(narrowing) != now.ruleText(narrowing)
}

func describeRules(was, now *table) (lines []string) {
	for _, c := range changedRules(was, now) {
		line := fmt.Sprintf("%s changed from %s to %s", c.subject(), cmp.Or(c.was, "none"), cmp.Or(c.now, "none"))
		if effect := c.effect(was, now); effect != "" && now.hasCopy() {
			line += "; " + effect
		}
		lines = append(lines, line)
	}
	return lines
}

func (c ruleChange) isOfMySQLColumn() bool { return c.name == "constant" || c.name == "derive" }

func (c ruleChange) subject() string {
	switch {
	case c.column == "":
		return c.name
	case c.isOfMySQLColumn():
		return c.name + " of MySQL column " + c.column
	}
	return c.name + " of column " + c.column
}

// effect says what becomes of the rows that are there, where that is more than a new value in a column.
func (c ruleChange) effect(was, now *table) string {
	source, _ := now.column(c.column)
	switch {
	case c.name == "on_delete":
		return c.effectOnDeletedRows()
	case c.name == "mask while excluded" && c.now != "":
		return now.keyNote() + "rejects that are there keep the clear value"
	case c.name == "stamps created" && c.now != "":
		return "no stamp is set in the rows that are there"
	case c.name == "stamps updated" && c.now != "":
		return "a row that is there gets it when one of its values next changes"
	case was.digest != "" && was.digest == now.digest:
		return "" // only the spelling is another
	case c.name == "filter" && c.now != "":
		return "a repair " + now.removes() + " the rows that fail it"
	case c.name == "scope" && c.was == "":
		return "rows outside it stay as they are"
	case c.name == "scope":
		return "rows that leave it stay as they are, and a repair " + now.removes() + " those that come into it and that the source lacks"
	case c.name == "constant" && strings.HasSuffix(c.was, " in the key") && strings.HasSuffix(c.now, " in the key"):
		return "the rows with the old value stay as they are, beside the new ones"
	case c.isOfMySQLColumn() && c.now == "" && !now.target.writes(c.column):
		return "the column keeps its values"
	case c.name == "mask" && c.now != "":
		return now.keyNote() + "a repair masks the live rows, but any old column that is kept, a history, rejects and rows marked as deleted keep the earlier values"
	case c.name == "padded length" && c.was != "" && c.now != "":
		return "a key that does not fill the new length is a bad row, which a repair may remove from MySQL, so pad the source's keys anew first"
	case source.key > 0 && !c.isOfMySQLColumn():
		return "it is in the key, so where a value comes out differently, a repair " + now.removes() + " the row and inserts another, with a new id"
	}
	return ""
}

func (c ruleChange) effectOnDeletedRows() string {
	switch {
	case c.was == "":
		return "rows that were deleted before do not come back"
	case c.now == "":
		return "a repair deletes for good the rows that are marked as deleted"
	}
	return "a repair marks the deleted rows in the new way, and nothing clears a mark that the rule no longer names"
}

// keyNote starts the effect of a mask.
func (t *table) keyNote() string {
	if t.needsMaskKey {
		return "the program needs CCDGEN_MASK_KEY; "
	}
	return ""
}

// removes is what a repair does with a row that the source lacks.
func (t *table) removes() string {
	if t.ruleText(rule{name: "on_delete"}) != "" {
		return "marks as deleted"
	}
	return "deletes"
}

func (g *target) writes(name string) bool {
	return slices.ContainsFunc(g.columns, func(c catalog.TargetColumn) bool { return strings.EqualFold(c.Name, name) })
}
