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
}

var symbolWords = strings.NewReplacer("#", "no", "$", "amt", "@", "at")

func columnSpelling(name, systemName, label string) spelling {
	return spelling{{name, false}, {systemName, false}, {symbolWords.Replace(name), true}, {name, true},
		{symbolWords.Replace(systemName), true}, {systemName, true}, {label, true}}
}

func tableSpelling(t *table) spelling {
	return slices.Concat(spelling{{t.Library + "_" + t.Name, false}}, columnSpelling(t.Name, t.SystemName, t.Label),
		spelling{{t.Name + "s", true}, {strings.TrimSuffix(t.Name, "S"), true}})
}

func (f form) fold(name string) string {
	return strings.Map(func(r rune) rune {
		if f.loose && !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// match is what became of one spelling. Both fields are empty if nothing is like it.
type match struct {
	name string
	// doubtful holds the names that fit it, where several do or another fits them as well.
	doubtful []string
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
					matches[i].name = free[key][0]
				} else {
					matches[i].doubtful = free[key]
				}
			}
		}
	}
	return matches
}
