package plan

import (
	"encoding/hex"
	"errors"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// OneLine makes catalog text fit for a line comment in Go or SQL.
func OneLine(s string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, s))
}

func hasControl(s string) bool { return strings.ContainsFunc(s, unicode.IsControl) }

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var db2Plain = regexp.MustCompile(`^[A-Z#$@][A-Z0-9_#$@]*$`)

// db2Keywords are the words that could be taken for SQL where a name stands.
var db2Keywords = wordSet(`ADD AFTER ALIAS ALL ALTER AND ANY ARRAY AS ASC AT BEFORE BEGIN BETWEEN BINARY BIT BOOLEAN BY CACHE CALL
	CASE CAST CCSID CHAR CHARACTER CHECK CLOSE COLLATE COLLECTION COLUMN COMMENT COMMIT CONCAT CONDITION CONNECT CONNECTION
	CONSTRAINT CONTINUE COUNT COUNT_BIG CREATE CROSS CUBE CURRENT CURRENT_DATE CURRENT_PATH CURRENT_SCHEMA CURRENT_SERVER
	CURRENT_TIME CURRENT_TIMESTAMP CURRENT_TIMEZONE CURRENT_USER CURSOR CYCLE DATA DATABASE DATE DAY DAYS DECLARE DEFAULT DELETE
	DESC DESCRIBE DISTINCT DO DOUBLE DROP EACH ELSE ELSEIF END ESCAPE EXCEPT EXCEPTION EXECUTE EXISTS EXIT EXTERNAL EXTRACT FALSE
	FETCH FILE FINAL FIRST FOR FOREIGN FREE FROM FULL FUNCTION GENERATED GET GLOBAL GO GOTO GRANT GRAPHIC GROUP HASH HAVING HOLD
	HOUR HOURS ID IDENTITY IF IN INDEX INDICATOR INNER INOUT INSERT INTERSECT INTO IS ISNULL ISOLATION JOIN KEY LABEL LANGUAGE LAST
	LATERAL LEAVE LEFT LEVEL LIKE LIMIT LOCAL LOCK LONG LOOP MERGE MICROSECOND MICROSECONDS MINUTE MINUTES MODE MONTH MONTHS NATURAL
	NEW NEXT NO NONE NOT NOTNULL NULL NULLS OF OFFSET OLD ON ONLY OPEN OPTIMIZE OPTION OR ORDER OUT OUTER OVER PACKAGE PAGE
	PARAMETER PART PARTITION PASSWORD PATH PERIOD PLAN POSITION PREPARE PRIMARY PRIOR PROCEDURE PROGRAM QUERY RANGE RANK RCDFMT READ
	REFERENCES RELEASE RENAME REPEAT RESET RESTART RESULT RETURN RETURNS REVOKE RIGHT ROLLBACK ROLLUP ROW ROWS ROW_NUMBER RRN RUN
	SAVEPOINT SCHEMA SEARCH SECOND SECONDS SELECT SEQUENCE SESSION SESSION_USER SET SIGNAL SKIP SOME SOURCE SQL START STATEMENT
	SUBSTRING SUMMARY SYSTEM_USER TABLE TAG THEN TIME TIMESTAMP TO TRANSACTION TRIGGER TRIM TRUE TRUNCATE TYPE UNDO UNION UNIQUE
	UNIT UNKNOWN UNTIL UPDATE USAGE USE USER USING VALUE VALUES VARIABLE VERSION VIEW WAIT WHEN WHERE WHILE WITH WITHOUT WRITE
	YEAR YEARS YES ZONE`)

// db2Name spells a catalog name in Db2's SQL.
func db2Name(name string) string {
	if db2Plain.MatchString(name) && !db2Keywords[name] {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// db2Table spells a table, with the mark that lets a site rename its library.
func db2Table(library, name string) string {
	return "/*lib*/" + db2Name(library) + "." + db2Name(name)
}

func quoteText(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

// mysqlText spells a string so that it means the same with and without NO_BACKSLASH_ESCAPES.
func mysqlText(s string) string {
	if hasControl(s) || strings.Contains(s, `\`) {
		return "_utf8mb4 X'" + hex.EncodeToString([]byte(s)) + "'"
	}
	return quoteText(s)
}

func mysqlName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func mysqlNames(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = mysqlName(name)
	}
	return list(quoted)
}

const maxMySQLName = 64

func checkMySQLName(name string) error {
	switch {
	case utf8.RuneCountInString(name) > maxMySQLName:
		return errors.New("is longer than MySQL's 64 characters")
	case name == "" || strings.HasSuffix(name, " "):
		return errors.New("is empty or ends in a blank")
	case hasControl(name) || strings.ContainsFunc(name, func(r rune) bool { return r > 0xFFFF }):
		return errors.New("holds a character that a MySQL name cannot")
	}
	return nil
}
