package plan

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

func (t *Table) placeConstants() {
	g := t.Target
	for _, name := range sortedKeys(t.config.Constants) {
		text := t.config.Constants[name]
		c, fresh := t.place("", constantColumn(name, text), mysqlText(text), "correct the name under constants")
		g.Constants = append(g.Constants, c)
		if fresh {
			continue
		}
		literal, err := c.literal(text)
		if err != nil {
			t.refuse("", "the constant for MySQL's %s.%s, %s, %v; correct it under constants", g.Name, c.Name, c.Type, err)
			continue
		}
		c.Value = literal
	}
}

// constantColumn is the column that we would create for a constant.
func constantColumn(name, text string) catalog.TargetColumn {
	return exactText(name, max(32, utf8.RuneCountInString(text)))
}

var (
	decimalText = regexp.MustCompile(`^(?:(-)|\+?)0*([0-9]+)(?:\.([0-9]*?)0*)?$`)

	civilLayouts = map[string]string{"date": time.DateOnly, "time": time.TimeOnly, "datetime": time.DateTime}
	truthValues  = map[string]string{"true": "1", "false": "0"}
)

// literal spells text as a value that the column stores unchanged.
func (c *TargetColumn) literal(text string) (string, error) {
	switch m := c.parsed; {
	case m.isText():
		return mysqlText(text), c.holdsText(text)
	case m.name == "enum":
		if members := c.members(); !slices.Contains(members, text) && !slices.Contains(members, strings.ToLower(text)) {
			return "", errors.New("is not one of its values")
		}
		return mysqlText(text), nil
	case m.valueBits() > 0:
		text = cmp.Or(truthValues[strings.ToLower(text)], text)
		_, err := strconv.ParseInt(text, 10, mysqlIntegerBits[m.name])
		if m.unsigned {
			_, err = strconv.ParseUint(text, 10, mysqlIntegerBits[m.name])
		}
		if err != nil {
			return "", errors.New("is not a whole number in its range")
		}
		return text, nil
	case m.name == "decimal":
		parts := decimalText.FindStringSubmatch(text)
		if parts == nil || m.unsigned && parts[1] != "" || len(strings.TrimLeft(parts[2], "0")) > m.size-m.scale || len(parts[3]) > m.scale {
			return "", errors.New("is not a number that fits it")
		}
		return text, nil
	case civilLayouts[m.name] != "":
		layout := civilLayouts[m.name]
		if _, err := time.Parse(layout, text); err != nil || len(text) != len(layout) {
			return "", fmt.Errorf("is not written like %s", layout)
		}
		return quoteText(text), nil
	}
	return "", errors.New("needs a text, ENUM, integer, DECIMAL, DATE, TIME or DATETIME column")
}

func (c *TargetColumn) holdsText(text string) error {
	if utf8.RuneCountInString(text) > c.parsed.size && 4*len(text) > mysqlTextBytes[c.parsed.name] {
		return errors.New("is too long")
	}
	highest := map[repertoire]rune{asciiRepertoire: unicode.MaxASCII, latin1Repertoire: unicode.MaxLatin1, planeRepertoire: 0xFFFF, unicodeRepertoire: unicode.MaxRune}
	set := charset(c.Collation)
	if strings.ContainsFunc(text, func(r rune) bool { return r > highest[charsetRepertoires[set]] }) {
		return fmt.Errorf("has a character that %s lacks", set)
	}
	return nil
}
