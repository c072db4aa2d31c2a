package plan

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// A scope is pasted into statements, so it is read far enough to be sure that
// it stays inside its parentheses, and means the same in every SQL mode.
var (
	scopeToken = regexp.MustCompile(`\s+|'(?:[^']|'')*'|` + "(?:`[^`]*`)+" + `|[0-9][\w.]*|[\pL_$][\pL\pN_$]*|--|/\*|\*/|\|\||(?s:.)`)
	scopeWord  = regexp.MustCompile(`^[\pL_$]`)

	scopeKeywords = wordSet(`and or xor not is null true false unknown in between like escape regexp rlike
		case when then else end div mod binary date time timestamp`)
)

func (t *Table) planScope() {
	if strings.TrimSpace(t.config.Scope) == "" {
		return
	}
	scope, err := t.Target.readScope(t.config.Scope)
	if err != nil {
		t.refuse("", "its scope %v", err)
	}
	t.Target.scope = scope
	t.Target.givenScope = scope
}

// readScope checks a scope and puts it on one line.
func (g *Target) readScope(text string) (string, error) {
	tokens := scopeToken.FindAllString(strings.TrimSpace(text), -1)
	depth := 0
	for i, token := range tokens {
		switch {
		case strings.TrimSpace(token) == "":
			tokens[i] = " "
		case token == "'" || token == "`":
			return "", errors.New("has a quote that is not closed; close it")
		case hasControl(token) || strings.Contains(token, `\`):
			return "", errors.New("holds a backslash or a control character, whose meaning depends on the server; remove it")
		case token[0] == '\'', token[0] >= '0' && token[0] <= '9':
		case token == "(":
			depth++
		case token == ")":
			if depth--; depth < 0 {
				return "", errors.New("closes a parenthesis that it did not open; remove it")
			}
		case token[0] == '`' || scopeWord.MatchString(token):
			if err := g.checkScopeName(token, tokens[i+1:]); err != nil {
				return "", err
			}
		case !strings.Contains("=<>!+-*/%&|^~,.", token) || len(token) > 1:
			return "", fmt.Errorf("holds %q; write one condition, without comments, variables or ||, and with text in single quotes", token)
		}
	}
	if depth > 0 {
		return "", errors.New("has a parenthesis that is not closed; close it")
	}
	return strings.Join(tokens, ""), nil
}

func (g *Target) checkScopeName(token string, rest []string) error {
	name := token
	if token[0] == '`' {
		name = strings.ReplaceAll(token[1:len(token)-1], "``", "`")
	} else if function := len(rest) > 0 && rest[0] == "("; function || scopeKeywords[strings.ToLower(token)] {
		return nil
	}
	if g.column(name) == nil {
		return fmt.Errorf("names %s, which is not a column of MySQL's %s; use MySQL's column names, and single quotes for text", token, g.Name)
	}
	g.scoped = append(g.scoped, g.column(name))
	return nil
}
