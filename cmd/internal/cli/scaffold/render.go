package scaffold

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"text/template"
	"unicode"

	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/templates/project"
)

func render[T *draft | operations](name string, d T) ([]byte, error) {
	funcs := template.FuncMap{"name": yamlName, "text": yamlText, "comment": oneLine}
	t, err := template.New(name+".tmpl").Delims("[[", "]]").Funcs(funcs).ParseFS(project.Files, name+".tmpl")
	if err != nil {
		return nil, err
	}
	var b bytes.Buffer
	err = t.Execute(&b, d)
	return b.Bytes(), err
}

// yamlName writes a catalog name so that the config gives it back unchanged.
func yamlName(name string) string {
	if config.Name(name) != name {
		name = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	return yamlText(name)
}

var (
	plainText = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_./$#@-]*$`)
	yamlWord  = regexp.MustCompile(`(?i)^(null|true|false|yes|no|on|off|y|n)$`)
)

// yamlText writes a scalar that every YAML reader takes for this text, on one line.
func yamlText(text string) string {
	switch {
	case plainText.MatchString(text) && !yamlWord.MatchString(text):
		return text
	case strings.IndexFunc(text, unprintable) < 0:
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return strconv.Quote(text) // each of Go's escapes is one of YAML's
}

// oneLine keeps text from ending the comment that it stands in.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, " "), func(r rune) bool { return r == ' ' || unprintable(r) }), " ")
}

func unprintable(r rune) bool { return !unicode.IsPrint(r) }
