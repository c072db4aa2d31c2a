package calc

import (
	"errors"
	"strings"
)

var errEscape = errors.New("is matched with a pattern whose ESCAPE stands before neither %, _ nor itself")

// These stand for % and _ among a pattern's characters.
const (
	anyRun rune = -1 - iota
	anyOne
)

// Like is LIKE. Trailing blanks count. escape is one character, or empty.
func (t Text) Like(pattern Text, escape string) Truth {
	if s := t.with(pattern.state); s.absent() {
		return Truth{state: s}
	}
	wanted, ok := readPattern(pattern.padded(), escape)
	if !ok {
		return Truth{state: failed(errEscape)}
	}
	return TruthOf(matches([]rune(t.padded()), wanted))
}

func readPattern(pattern, escape string) (wanted []rune, ok bool) {
	escaped := false
	for _, r := range pattern {
		switch {
		case escaped && !strings.ContainsRune("%_"+escape, r):
			return nil, false
		case escaped:
			escaped = false
		case string(r) == escape:
			escaped = true
			continue
		case r == '%':
			r = anyRun
		case r == '_':
			r = anyOne
		}
		wanted = append(wanted, r)
	}
	return wanted, !escaped
}

// matches lets the last % take one more character whenever what follows it fails.
func matches(text, pattern []rune) bool {
	at, p := 0, 0
	runEnd, afterRun := 0, -1
	for at < len(text) {
		switch {
		case p < len(pattern) && pattern[p] == anyRun:
			p++
			runEnd, afterRun = at, p
		case p < len(pattern) && (pattern[p] == anyOne || pattern[p] == text[at]):
			at++
			p++
		case afterRun < 0:
			return false
		default:
			runEnd++
			at, p = runEnd, afterRun
		}
	}
	for p < len(pattern) && pattern[p] == anyRun {
		p++
	}
	return p == len(pattern)
}
