package ddl

import (
	"regexp"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// Nothing in a file's source says that it holds no records, and data files are referred
// to as well. To skip one of those would lose its rows, while to replicate a field
// reference file costs an empty table. So doubt goes to the data file.

var (
	// plainlyReference is what only a field reference file is called.
	plainlyReference = regexp.MustCompile(`(?i)(FLD|FIELD|FELD)S?[ _]?REF|^REF(FLD|FIELD)`)
	// likeReference counts only for a file that others do refer to.
	likeReference = regexp.MustCompile(`(?i)REF|FRF|DICT|DIZ|DICC|REPERT`)
	// otherWords hold those letters by chance.
	otherWords = regexp.MustCompile(`(?i)XREF|CROSS[ _-]?REF|^PREF|REFUND`)
)

// manyReferrers is how many files must refer to one whose name gives no hint.
const manyReferrers = 10

func (s *schema) noteReference(name, referrer string) {
	if s.referrers[name] == nil {
		s.referrers[name] = map[string]bool{}
	}
	s.referrers[name][referrer] = true
}

// fieldReferences gives the tables that seem only to describe fields. It follows result.
func (s *schema) fieldReferences() (tables []catalog.Table) {
	for _, t := range s.tables {
		if s.isFieldReference(t) {
			tables = append(tables, t.Table)
		}
	}
	return tables
}

func (s *schema) isFieldReference(t *table) bool {
	if len(t.keys) > 0 || s.indexed[t.Name] {
		return false
	}
	referrers := len(s.referrers[t.Name])
	plainly := plainlyReference.MatchString(t.Name) || plainlyReference.MatchString(t.Label) || plainlyReference.MatchString(t.text)
	switch {
	case len(t.Keyed) > 0:
		return plainly && referrers > 0
	case plainly:
		return true
	}
	return referrers >= manyReferrers || referrers > 0 && likeReference.MatchString(otherWords.ReplaceAllString(t.Name, " "))
}
