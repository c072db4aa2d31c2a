package machine

import (
	"regexp"
	"slices"
	"strings"
)

// parameters are a CL command's, by keyword. A value is its words with blanks between, so OBJ((L/F *FILE)) gives "L/F *FILE".
type parameters map[string]string

func (p parameters) first(keyword string) string {
	word, _, _ := strings.Cut(p[keyword], " ")
	return word
}

// needs fails unless the parameters are given.
func (p parameters) needs(keywords ...string) error {
	for _, keyword := range keywords {
		if p[keyword] == "" {
			return failed("CPF0006", "the command needs the parameter %s", keyword)
		}
	}
	return nil
}

// clToken is a string, a word that may open a parenthesis, or any other character.
var clToken = regexp.MustCompile(`'(?:[^']|'')*'|(?:"[^"]*"|[^\s()'"])+\(?|\S`)

// clPart is a quoted or an unquoted stretch of a word.
var clPart = regexp.MustCompile(`"[^"]*"|[^"]+`)

// fold puts a word in upper case, but for what is in double quotes.
func fold(word string) string {
	return clPart.ReplaceAllStringFunc(word, func(part string) string {
		if part[0] == '"' {
			return strings.Trim(part, `"`)
		}
		return strings.ToUpper(part)
	})
}

// argument is one parameter as it was typed. It has no keyword if it is given by position.
type argument struct {
	keyword string
	words   []string
}

func splitArguments(text string) ([]argument, error) {
	var all []argument
	depth := 0
	for _, token := range clToken.FindAllString(text, -1) {
		if depth == 0 {
			all = append(all, argument{})
		}
		a := &all[len(all)-1]
		switch {
		case token == "'", token == `"`, token == ")" && depth == 0:
			return nil, failed("CPF0006", "the command has a %s too many", token)
		case token == ")":
			depth--
		case token[0] == '\'':
			a.words = append(a.words, strings.ReplaceAll(token[1:len(token)-1], "''", "'"))
		case !strings.HasSuffix(token, "("):
			a.words = append(a.words, fold(token))
		case depth == 0:
			a.keyword = fold(strings.TrimSuffix(token, "("))
			depth++
		default:
			a.words = append(a.words, strings.Fields(fold(strings.TrimSuffix(token, "(")))...)
			depth++
		}
	}
	if depth > 0 {
		return nil, failed("CPF0006", "the command lacks a closing parenthesis")
	}
	return all, nil
}

func (m *Machine) parseCommand(text string) (command, parameters, error) {
	given, err := splitArguments(text)
	if err != nil {
		return command{}, nil, err
	}
	if len(given) == 0 || given[0].keyword != "" || len(given[0].words) != 1 {
		return command{}, nil, failed("CPF0006", "the command must start with its name and a blank")
	}
	name := given[0].words[0]
	name = name[strings.Index(name, "/")+1:]
	c, ok := commands[name]
	if !ok {
		return c, nil, failed("CPD0030", "command %s is not simulated", name)
	}
	if err := m.requireCommand(name); err != nil {
		return c, nil, err
	}
	p, byKeyword := parameters{}, false
	for i, a := range given[1:] {
		byKeyword = byKeyword || a.keyword != ""
		if a.keyword == "" && (byKeyword || i >= c.positional) {
			return c, nil, failed("CPF0006", "write parameter %d of %s as KEYWORD(value)", i+1, name)
		}
		if a.keyword == "" {
			a.keyword = c.keyword(i)
		}
		value := strings.Join(a.words, " ")
		if _, twice := p[a.keyword]; twice {
			return c, nil, failed("CPF0006", "%s is given twice", a.keyword)
		}
		if value == "*N" {
			continue
		}
		if !c.takes(a) {
			return c, nil, failed("CPF0006", "%s(%s) is not simulated for %s", a.keyword, value, name)
		}
		p[a.keyword] = value
	}
	if p[c.keyword(0)] == "" {
		return c, nil, failed("CPF0006", "%s needs the parameter %s", name, c.keyword(0))
	}
	return c, p, nil
}

func (c command) keyword(i int) string { return strings.Fields(c.keywords[i])[0] }

func (c command) takes(a argument) bool {
	if slices.Contains(strings.Fields(c.harmless), a.keyword) {
		return true
	}
	return len(a.words) > 0 && slices.ContainsFunc(c.keywords, func(keyword string) bool {
		words := strings.Fields(keyword)
		return words[0] == a.keyword && (len(words) == 1 || slices.Contains(words[1:], a.words[0]))
	})
}

// fits reports whether a name is the one given, starts as a generic one does, or *ALL is given.
func fits(name, given string) bool {
	prefix, generic := strings.CutSuffix(given, "*")
	return given == "*ALL" || name == given || generic && strings.HasPrefix(name, prefix)
}
