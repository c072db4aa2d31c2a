package scaffold

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// The names that web frameworks give to stamps and to marks of deleted rows.
var (
	createdName = regexp.MustCompile(`(?i)^(created(_?(at|on|date|time))?|create_?(date|time)|date_?(created|add|added)|inserted_at)$`)
	updatedName = regexp.MustCompile(`(?i)^((last_?)?(updated|modified)(_?(at|on|date|time))?|update_?(date|time)|date_?(updated|modified|upd))$`)
	deletedName = regexp.MustCompile(`(?i)^(deleted|discarded)_?(at|on)$`)
	deletedFlag = regexp.MustCompile(`(?i)^(is_?)?deleted$`)
	activeFlag  = regexp.MustCompile(`(?i)^(is_?)?active$`)
)

func isStamp(name string) bool {
	return createdName.MatchString(name) || updatedName.MatchString(name) || deletedName.MatchString(name)
}

// stamps are the proposed stamps and on_delete. Each is a MySQL column, or empty.
type stamps struct {
	Created, Updated, Deleted string
	// Flag gets FlagValue in a deleted row.
	Flag, FlagValue string
}

func (s stamps) columns() []string { return []string{s.Created, s.Updated, s.Deleted, s.Flag} }

// proposeStamps takes the columns that nothing of the source goes to, and whose names and types leave no doubt.
func (t *table) proposeStamps() {
	free := freeNames(t.matches, t.writable())
	only := func(name *regexp.Regexp, suits func(*catalog.TargetColumn) bool) string {
		found := slices.DeleteFunc(slices.Clone(free), func(column string) bool {
			return !name.MatchString(column) || !suits(t.mysqlColumn(column)) || t.isUnique(column)
		})
		if len(found) != 1 {
			return ""
		}
		return found[0]
	}
	isClock := func(c *catalog.TargetColumn) bool { return mysqlKind(c.Type) == momentKind && c.Type != "date" }
	defaultsTo := func(value string) func(*catalog.TargetColumn) bool {
		return func(c *catalog.TargetColumn) bool {
			return c.Type == "tinyint" && strings.HasPrefix(c.Attributes+" ", "DEFAULT "+value+" ")
		}
	}
	s := stamps{Created: only(createdName, isClock), Updated: only(updatedName, isClock)}
	s.Deleted = only(deletedName, func(c *catalog.TargetColumn) bool {
		return isClock(c) && c.Nullable && !strings.Contains(c.Attributes, "ON UPDATE")
	})
	s.Flag, s.FlagValue = only(deletedFlag, defaultsTo("0")), "1"
	// The shop may switch "active" itself, so it is taken only where other rows would stop a delete, or go with it.
	isReferredTo := slices.ContainsFunc(t.existing.ForeignKeys, func(fk catalog.ForeignKey) bool { return fk.Parent == t.existing.Name })
	if s.Deleted == "" && s.Flag == "" && isReferredTo {
		s.Flag, s.FlagValue = only(activeFlag, defaultsTo("1")), "0"
	}
	t.Stamps = s
}

func (t *table) isUnique(column string) bool {
	return slices.ContainsFunc(t.existing.Unique, func(index catalog.UniqueIndex) bool { return slices.Contains(index.Columns, column) })
}
