package scaffold

import (
	"slices"
	"strings"
	"unicode"
)

// A spelling gives the forms under which a table or column may stand in MySQL,
// the surest first. An empty form matches nothing.
type spelling []form

type form struct {
	text string
	// loose compares letters and digits only.
	loose bool
	// why is the reason for a match that is only a guess.
	why string
}

var symbolWords = strings.NewReplacer("#", "no", "$", "amt", "@", "at")

func columnSpelling(name, systemName, label string) spelling {
	return spelling{{text: name}, {text: systemName}, {text: symbolWords.Replace(name), loose: true}, {text: name, loose: true},
		{text: symbolWords.Replace(systemName), loose: true}, {text: systemName, loose: true}, {label, true, labelled(label).why}}
}

func tableSpelling(t *table) spelling {
	return slices.Concat(spelling{{text: t.Library + "_" + t.Name}}, columnSpelling(t.Name, t.SystemName, t.Label),
		spelling{{t.Name + "s", true, likeName}, {strings.TrimSuffix(t.Name, "S"), true, likeName}})
}

func (f form) fold(name string) string {
	return strings.Map(func(r rune) rune {
		if f.loose && !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// match is what became of one spelling. It is empty if nothing is like it.
type match struct {
	name string
	// doubtful holds the names that fit it, where several do or another fits them as well.
	doubtful []string
	// why is the reason for a match that the names do not settle, and guessed is true if spellings had no part in it.
	why     string
	guessed bool
}

// matchNames pairs spellings of equal length with MySQL's names, form by form.
// It never chooses between two that fit alike: a wrong pair would write the wrong data.
func matchNames(spellings []spelling, mysql []string) []match {
	matches := make([]match, len(spellings))
	taken := names{}
	for tier := 0; len(spellings) > 0 && tier < len(spellings[0]); tier++ {
		fold := spellings[0][tier].fold
		free, wanted := map[string][]string{}, map[string][]int{}
		for _, name := range mysql {
			if !taken[name] {
				free[fold(name)] = append(free[fold(name)], name)
			}
		}
		for i, s := range spellings {
			if key := fold(s[tier].text); key != "" && matches[i].name == "" && matches[i].doubtful == nil {
				wanted[key] = append(wanted[key], i)
			}
		}
		for key, suitors := range wanted {
			for _, name := range free[key] {
				taken[name] = true
			}
			for _, i := range suitors {
				if len(suitors) == 1 && len(free[key]) == 1 {
					matches[i] = match{name: free[key][0], why: spellings[i][tier].why}
				} else {
					matches[i].doubtful = free[key]
				}
			}
		}
	}
	return matches
}
