package config

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// slipStart has four lines, and ends inside a list's item.
const slipStart = "version: 1\ngroups:\n  - name: a\n    library: L\n"

func TestSlipsNameTheirLineAndCause(t *testing.T) {
	const rest = "\n\n# more\n  - name: z\n    library: z\n"
	for slip, want := range map[string]string{
		"  - {source: db2:PWD=ab,secret}":        "5: an unknown key has no value; put a value that holds a comma in quotes",
		"  - {source: db2:PWD=ab,secret,secret}": "5: this key is given twice",
		"    source: *secret":                    "5: no anchor has this name",
		"   source: x":                           "5: this line does not fit",
		" - source: x":                           "5: this line does not fit",
		strings.Repeat("  - source: x\n", 5000) + "   source: x": "5005: this line does not fit",
		"     source: x":                    "5: a key cannot stand here",
		"    source:x":                      "5: a key cannot stand here",
		"\tsource: x":                       "5: YAML is indented with blanks",
		"    source: 'x":                    "5: a quote opens here",
		"  - {source: x":                    "5: a comma or a closing bracket",
		"\u00a0\u00a0\u00a0\u00a0source: x": "5: a no-break space",
		"    \u00a0source: x":               "5: a no-break space",
		"    source:\u00a0x":                "5: a no-break space",
		"# caf\xe9":                         "5: the text is not UTF-8; save the file as UTF-8",
		"# \x93so\x94":                      "5: the text is not UTF-8",
		"\x1a":                              "5: a control character",
	} {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			_, err := load(t, strings.ReplaceAll(slipStart+slip+rest, "\n", end))
			if err == nil || !strings.Contains(err.Error(), ".yaml:"+want) || strings.Contains(err.Error(), "secret") {
				t.Errorf("%.40q with %q: got %v, want %s", slip, end, err, want)
			}
		}
	}
}

func TestSlipFreeFileAsPeopleSaveIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(slipStart)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{slipStart + "\x1a", slipStart + "\x1a\r\n", "\uFEFF" + slipStart, utf16} {
		if _, err := load(t, text); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestOutputWithBackslashes(t *testing.T) {
	c, err := load(t, slipStart+`output: ..\out\jobs`)
	if err != nil || c.Output != "../out/jobs" || c.OutputLine != 5 {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestUnknownKindIsReportedOnceAtItsLine(t *testing.T) {
	_, err := load(t, slipStart+"    capture:\n      kind: liveaudt\n    tables: [a, b]\n")
	if err == nil || !strings.Contains(err.Error(), `yaml:6: capture kind "liveaudt" is not one of`) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v", err)
	}
}
