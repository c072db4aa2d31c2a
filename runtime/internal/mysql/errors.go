package mysql

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	gomysql "github.com/go-sql-driver/mysql"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/hold"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
)

// MySQL's messages quote row values, so errors are told apart by number, and of
// a message only the names at its end are taken.
var (
	columnName = regexp.MustCompile("(?:^Column|^Field|^Unknown column) '([^']+)' (?:cannot be null|doesn't have a default value|in '[^']*')$|for column (?:`[^`]*`\\.`[^`]*`\\.)?[`']([^`']+)[`'] at row \\d+$")
	// An AUTO_INCREMENT column of MySQL's gives its last number again, where MariaDB's fails.
	lastNumber     = regexp.MustCompile(`^Duplicate entry '(127|255|32767|65535|8388607|16777215|2147483647|4294967295)' for key '([^']*\.)?PRIMARY'$`)
	keyName        = regexp.MustCompile(`for key '([^']+)'$`)
	constraintName = regexp.MustCompile("CONSTRAINT `((?:[^`]|``)+)` FOREIGN KEY")
)

const correctRow = "Correct the row at the source, or the MySQL table"

func classify(err error) error {
	if _, classed := errors.AsType[*ccd.Problem](err); err == nil || classed {
		return err
	}
	e, ok := errors.AsType[*gomysql.MySQLError](err)
	if !ok {
		return linkProblem(err)
	}
	p := &ccd.Problem{Column: submatch(columnName, e.Message)}
	set := func(class ccd.Class, what, remedy string) error {
		p.Class, p.What, p.Remedy = class, fmt.Sprintf("%s (MySQL error %d)", what, e.Number), remedy
		return p
	}
	// A trigger's SIGNAL can have any number, and 45 is the class of the user's own states.
	state := string(e.SQLState[:])
	if strings.HasPrefix(state, "45") {
		return set(ccd.Data, "a trigger in MySQL refused the row", correctRow)
	}
	if r, known := refusalOf(e.Number); known {
		p.Column = ""
		if e.Number == accessDenied {
			p.Err = errors.New(e.Message) // it names the user and the host
		}
		return set(ccd.Retry, r.what, r.remedy+keepsTrying)
	}
	if e.Number == 1142 && strings.HasPrefix(e.Message, "SHOW VIEW ") {
		// SHOW CREATE TABLE asks for that privilege only if the name is a view's.
		p.Err = errNoTable
		return set(ccd.Schema, "MySQL has a view where a table is expected", "Rename the view")
	}
	switch e.Number {
	case 1205, 1213:
		return gaveWay(fmt.Errorf("%w (MySQL error %d)", hold.ErrLocked, e.Number))
	case 1062, 1586:
		if lastNumber.MatchString(e.Message) {
			return set(ccd.Conflict, "another row has the same primary key, which is the last number of its type",
				"If the column is AUTO_INCREMENT, it has run out of numbers: give it a wider type. Otherwise correct one of the two rows")
		}
		return set(ccd.Conflict, "another row has the same value in the unique key "+submatch(keyName, e.Message),
			"Correct one of the two rows. They may differ only in case or accents, or the other may be outside the scope")
	case 1452, 1216:
		p.Constraint = constraintOf(e)
		return set(ccd.Early, "the row's parent is missing, by "+knot.Called(p.Constraint), "See that the parent row is in MySQL, or on its way")
	case 1451, 1217:
		// If the rows that refer to it are replicated, the shape has the change wait instead.
		p.Constraint = constraintOf(e)
		return set(ccd.Data, "other rows in MySQL refer to the row, by "+knot.Called(p.Constraint),
			"ccdgen leaves those rows alone, so MySQL has to keep the row as it is")
	case 1048:
		return set(ccd.Data, "MySQL does not allow NULL here", correctRow)
	case 1264, 1265, 1292, 1366, 1406, 1690, 1118, 1300, 3854, 3988, 1267, 1270, 1271:
		return set(ccd.Data, "MySQL cannot hold a value", correctRow)
	case 3819, 4025, 1644, 1761, 1762:
		return set(ccd.Data, "a check, a trigger or a cascade in MySQL refused the row", correctRow)
	case 1526, 1591, 1748:
		return set(ccd.Data, "the MySQL table has no partition for the row", "Add a partition for it in MySQL, or correct the row at the source")
	case 1054, 1364, 3105, 1906:
		return set(ccd.Schema, "the MySQL table's columns have changed", "Run check, which says what differs and gives the ALTER")
	case 1044, 1049, 1142, 1143, 1146:
		// These quote only names.
		p.Err = errors.New(e.Message)
		if e.Number == 1146 {
			p.Err = absentTable{p.Err}
		}
		return set(ccd.Schema, "MySQL refused", "Run setup, and check the target DSN and its user's privileges")
	case 1064:
		return set(ccd.Schema, "MySQL cannot parse a statement", "Check the table's scope in ccdgen.yaml")
	default:
		if isReadOnly(e.Number) {
			return set(errReadOnly.Class, errReadOnly.What, errReadOnly.Remedy)
		}
		if comesOfValues(e.Number, state) {
			return set(ccd.Data, "MySQL, or an expression in the table or its triggers, refused a row's values", correctRow)
		}
		return set(ccd.Retry, "MySQL failed with SQLSTATE "+state, "See the server's error log; ccdgen keeps trying")
	}
}

func constraintOf(e *gomysql.MySQLError) string {
	return cmp.Or(strings.ReplaceAll(submatch(constraintName, e.Message), "``", "`"), knot.Unnamed)
}

// submatch gives the first group that matched.
func submatch(pattern *regexp.Regexp, message string) string {
	for i, group := range pattern.FindStringSubmatch(message) {
		if i > 0 && group != "" {
			return group
		}
	}
	return ""
}
