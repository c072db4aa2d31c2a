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
	// listOfReferences is what a tool calls the data that it gathers on where fields are used.
	listOfReferences = regexp.MustCompile(`(?i)REFERENCES|REFS\b|REF(ERENCE)?[ _]?(LOG|LIST|LST|HIST|WORK|WRK)`)
	// likeReference counts only for a file that others do refer to.
	likeReference = regexp.MustCompile(`(?i)REF|FRF|DICT|DIZ|DICC|REPERT`)
	// otherWords hold those letters by chance.
	otherWords = regexp.MustCompile(`(?i)XREF|CROSS[ _-]?REF|^PREF|REFUND`)
)

// manyReferrers is how many files must name one in their REF, if its name gives no hint.
const manyReferrers = 10

// noteReference is told whether the referrer takes its fields from that file by default.
func (s *schema) noteReference(name, referrer string, byDefault bool) {
	if s.referrers[name] == nil {
		s.referrers[name] = map[string]bool{}
	}
	s.referrers[name][referrer] = byDefault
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
	referrers, byDefault := len(s.referrers[t.Name]), 0
	for _, is := range s.referrers[t.Name] {
		if is {
			byDefault++
		}
	}
	plainly := plainlyReference.MatchString(t.Name) || plainlyReference.MatchString(t.Label) || plainlyReference.MatchString(t.text)
	switch {
	case len(t.Keyed) > 0, plainly && listOfReferences.MatchString(t.Name+" "+t.Label+" "+t.text):
		return plainly && referrers > 0
	case plainly:
		return true
	}
	return byDefault >= manyReferrers || referrers > 0 && likeReference.MatchString(otherWords.ReplaceAllString(t.Name, " "))
}
