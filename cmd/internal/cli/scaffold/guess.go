package scaffold

import (
	"cmp"
	"context"
	"database/sql"
	"regexp"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// A clue is a sign that a table or a column belongs to one of MySQL's. It points to those that have its key.
type clue struct {
	key string
	// why is the reason that stands beside the guess.
	why string
}

// evidence is one kind of clue.
type evidence struct {
	// ours gives the clues of the source's table or column at a position, and theirs the keys of one of MySQL's.
	ours   func(i int) []clue
	theirs func(name string) []string
}

// guess fills the matches that names have left open, by each kind of evidence in turn. Like
// matchNames, it takes neither of two that fit alike, and does not let weaker evidence choose between them.
func guess(matches []match, mysql []string, canWork func(i int, name string) bool, kinds ...evidence) {
	for _, kind := range kinds {
		byKey := map[string][]string{}
		for _, name := range freeNames(matches, mysql) {
			for _, key := range kind.theirs(name) {
				byKey[key] = append(byKey[key], name)
			}
		}
		delete(byKey, "")
		found, suitors := map[int]match{}, map[string]int{}
		for i := range matches {
			if !matches[i].isOpen() {
				continue
			}
			var m match
			for _, c := range kind.ours(i) {
				for _, name := range byKey[c.key] {
					if canWork(i, name) && !slices.Contains(m.doubtful, name) {
						m = match{doubtful: append(m.doubtful, name), why: cmp.Or(m.why, c.why)}
						suitors[name]++
					}
				}
			}
			found[i] = m
		}
		for i, m := range found {
			if len(m.doubtful) == 1 && suitors[m.doubtful[0]] == 1 {
				m = match{name: m.doubtful[0], why: m.why}
			}
			m.guessed = !m.isOpen()
			matches[i] = m
		}
	}
}

func (m match) isOpen() bool { return m.name == "" && m.doubtful == nil }

func freeNames(matches []match, mysql []string) []string {
	taken := names{}
	for _, m := range matches {
		taken[m.name] = true
		for _, name := range m.doubtful {
			taken[name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(mysql), func(name string) bool { return taken[name] })
}

// mention matches a word of a comment that could be a name on the IBM i. Case tells it from the comment's own words.
var mention = regexp.MustCompile(`[\pL\pN_#$@]{4,}`)

func mentionClues(name, systemName string) []clue {
	return []clue{{name, "MySQL's comment names it"}, {systemName, "MySQL's comment names it"}}
}

// saying is a name or a label, with the reason for a guess that rests on it.
type saying struct{ text, why string }

func labelled(label string) saying { return saying{label, `its label is "` + label + `"`} }

// cluesOf gives the sayings as clues, each in the form that read gives it.
func cluesOf(sayings []saying, read func(string) phrase) (clues []clue) {
	for _, s := range sayings {
		clues = append(clues, clue{read(s.text).String(), s.why})
	}
	return clues
}

const likeName = "the names mean the same"

func (d *draft) guessTables(matches []match, mysql []string, comments map[string]string) {
	prefix := tablePrefix(mysql)
	bySubject := func(ignored ...string) evidence {
		read := func(text string) phrase { return subjectOf(text).without(ignored...) }
		return evidence{
			ours: func(i int) []clue {
				t := d.Tables[i]
				return cluesOf([]saying{labelled(t.Label), {t.Name, likeName}, {t.SystemName, likeName}}, read)
			},
			theirs: func(name string) []string {
				return []string{read(strings.TrimPrefix(name, prefix)).String(), read(comments[name]).String()}
			},
		}
	}
	mentioned := evidence{
		ours:   func(i int) []clue { return mentionClues(d.Tables[i].Name, d.Tables[i].SystemName) },
		theirs: func(name string) []string { return mention.FindAllString(comments[name], -1) },
	}
	holdsData := func(i int, _ string) bool { return d.Tables[i].skipped == heading{} }
	guess(matches, mysql, holdsData, mentioned, bySubject(), bySubject("sale"))
}

// tablePrefix gives what an application puts before all its tables, such as "oc_", or "".
func tablePrefix(mysql []string) string {
	if len(mysql) < 3 {
		return ""
	}
	prefix := mysql[0][:strings.Index(mysql[0], "_")+1]
	if slices.ContainsFunc(mysql, func(name string) bool { return !strings.HasPrefix(name, prefix) }) {
		return ""
	}
	return prefix
}

// tableComments reads what no snapshot holds, since generation has no use for it.
func tableComments(ctx context.Context, db *sql.DB) (map[string]string, error) {
	rows, err := db.QueryContext(ctx, "/* ccdgen init */ SELECT TABLE_NAME, COALESCE(TABLE_COMMENT, '') FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE()")
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	comments := map[string]string{}
	for rows.Next() {
		var name, comment string
		if err := rows.Scan(&name, &comment); err != nil {
			return nil, err
		}
		comments[name] = comment
	}
	return comments, rows.Err()
}

var columnComment = regexp.MustCompile(`\bCOMMENT '((?:[^']|'')*)'`)

func commentOf(c *catalog.TargetColumn) string {
	if parts := columnComment.FindStringSubmatch(c.Attributes); parts != nil {
		return strings.NewReplacer("''", "'", `\n`, " ").Replace(parts[1])
	}
	return ""
}

func systemName(c catalog.Column) string { return cmp.Or(c.SystemName, c.Name) }

// stem is a field's name without its file's prefix.
func (t *table) stem(c catalog.Column) string { return strings.TrimPrefix(systemName(c), t.prefix) }

func (t *table) sayings(c catalog.Column) []saying {
	sayings := []saying{labelled(c.Label), {c.Name, likeName}, {c.SystemName, likeName}}
	if stem := t.stem(c); stem != systemName(c) {
		sayings = append(sayings, saying{stem, "its name is " + stem + " after the prefix " + t.prefix})
	}
	return sayings
}

// identifiers are the words for what tells one row from another.
var identifiers = []string{"number", "code", "id", "key"}

// guessColumns places columns by their labels and the sense of their names. No guess writes
// a value into one of MySQL's own ids, a reference to another row, or a stamp.
func (t *table) guessColumns(matches []match, mysql []string) {
	mysql = slices.DeleteFunc(slices.Clone(mysql), func(name string) bool {
		return t.mysqlColumn(name).AutoIncrement || t.references[name] != nil || isStamp(name)
	})
	canWork := func(i int, name string) bool { return canHold(t.Columns[i], t.mysqlColumn(name)) }
	// byPhrase ignores some words on both sides, and others only at the source.
	byPhrase := func(both phrase, ours ...string) evidence {
		read := func(text string) phrase { return phraseOf(text).without(both...) }
		return evidence{
			ours: func(i int) []clue {
				return cluesOf(t.sayings(t.Columns[i]), func(text string) phrase { return read(text).without(ours...) })
			},
			theirs: func(name string) []string {
				return []string{read(name).String(), read(commentOf(t.mysqlColumn(name))).String()}
			},
		}
	}
	mentioned := evidence{
		ours:   func(i int) []clue { return mentionClues(t.Columns[i].Name, t.Columns[i].SystemName) },
		theirs: func(name string) []string { return mention.FindAllString(commentOf(t.mysqlColumn(name)), -1) },
	}
	// In a table of customers, "Customer name" is the name, and "Phone number" is the phone.
	subject := subjectOf(t.existing.Name)
	named := byPhrase(subject)
	named.theirs = func(name string) []string {
		if rest := phraseOf(name).without(subject...).String(); rest == "name" || rest == "title" {
			return []string{"description"}
		}
		return nil
	}
	guess(matches, mysql, canWork, mentioned, byPhrase(nil), byPhrase(subject),
		byPhrase(subject, "amount"), byPhrase(subject, "code", "flag"), t.byContact(), byPhrase(subject, "amount", "unit", "alpha"), named)
	t.guessKey(matches, mysql)
}

// byContact takes "Phone number" for phone, and "Email address" for email.
func (t *table) byContact() evidence {
	subject := subjectOf(t.existing.Name)
	read := func(text string) phrase {
		if p := phraseOf(text).without(subject...); p.hasAny("phone", "fax", "email") {
			return p.without("number", "address")
		}
		return nil
	}
	return evidence{
		ours:   func(i int) []clue { return cluesOf(t.sayings(t.Columns[i]), read) },
		theirs: func(name string) []string { return []string{read(name).String()} },
	}
}

// outsideID matches the usual names of a column for another system's key.
var outsideID = regexp.MustCompile(`(?i)^((erp|external|ext|legacy|source|jde|as400|ibmi)_?(id|no|number|code|key|ref)|code|number|sku)$`)

// guessKey places a key of one column in the only free unique column that is named like a key, and is of its kind.
func (t *table) guessKey(matches []match, mysql []string) {
	if len(t.key()) != 1 {
		return
	}
	key := *t.Column(t.key()[0])
	isIdentifier := func(s saying) bool {
		return phraseOf(s.text).hasAny(identifiers...) || phraseOf(s.text).hasAny(subjectOf(t.existing.Name)...)
	}
	onlyKey := evidence{
		ours: func(i int) []clue {
			if t.Columns[i].Name != key.Name || !slices.ContainsFunc(t.sayings(key), isIdentifier) {
				return nil
			}
			return []clue{{"key", "it is the key, and no other unique column suits it"}}
		},
		theirs: func(name string) []string {
			if !outsideID.MatchString(name) || !slices.Contains(codeColumns(t.existing, t.site), name) {
				return nil
			}
			return []string{"key"}
		},
	}
	guess(matches, mysql, func(_ int, name string) bool { return kindOf(key) == mysqlKind(t.mysqlColumn(name).Type) }, onlyKey)
}
