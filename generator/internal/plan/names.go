package plan

import (
	"fmt"
	"go/token"
	"go/types"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// signs gives a word to each character that IBM i names use to tell ORD#, ORD$ and ORD@ apart.
var signs = map[rune]string{'#': "no", '$': "amt", '@': "at"}

// words splits a name into lower-case ASCII words. Accents are dropped, and
// other letters are spelled by their code point.
func words(name string) []string {
	var b strings.Builder
	for _, r := range norm.NFD.String(strings.ToLower(name)) {
		switch {
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
			b.WriteRune(r)
		case signs[r] != "":
			b.WriteString(" " + signs[r] + " ")
		case unicode.Is(unicode.Mn, r):
		case r > unicode.MaxASCII && !unicode.IsSpace(r):
			fmt.Fprintf(&b, " u%x ", r)
		default:
			b.WriteByte(' ')
		}
	}
	return strings.Fields(b.String())
}

// exported makes an exported Go identifier of a name.
func exported(name string) string {
	var b strings.Builder
	for _, word := range words(name) {
		if word == "id" {
			word = "ID"
		}
		b.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	if id := b.String(); token.IsExported(id) {
		return id
	}
	return "X" + b.String()
}

// fingerprint tells apart names that reduce to the same words. Unlike a
// counter, it does not depend on what other names there are.
func fingerprint(name string) string {
	return fmt.Sprintf("%04x", crc32.ChecksumIEEE([]byte(name))&0xFFFF)
}

// nameSet hands out names that differ even where case is ignored.
type nameSet map[string]bool

// claim takes the first of the choices that is free, or else numbers the last.
func (s nameSet) claim(choices ...string) string {
	last := choices[len(choices)-1]
	for n := 0; ; n++ {
		name := fmt.Sprintf("%s_%d", last, n-len(choices)+2)
		if n < len(choices) {
			name = choices[n]
		}
		if folded := strings.ToLower(name); !s[folded] {
			s[folded] = true
			return name
		}
	}
}

const maxPackageName = 48

var (
	packageName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	// Windows cannot have a folder named like a device.
	deviceName = regexp.MustCompile(`^(con|prn|aux|nul|com[0-9]|lpt[0-9])$`)
	// These mean something to the go command, or are names in generated code.
	takenPackages = wordSet(`main init internal testdata vendor documentation
		ccd embed files generated hooks flatfile journal trigger sqlrep liveaudit shape value`)
)

func reservedPackage(name string) bool {
	return takenPackages[name] || deviceName.MatchString(name) || strings.HasSuffix(name, "_test") ||
		token.IsKeyword(name) || types.Universe.Lookup(name) != nil
}

// defaultPackage makes a package name of a table's.
func defaultPackage(table string) string {
	name := strings.Join(words(table), "_")
	if !packageName.MatchString(name) {
		name = "t" + name
	}
	if len(name) > maxPackageName {
		name = name[:maxPackageName-5] + "_" + fingerprint(table)
	}
	if reservedPackage(name) {
		name += "_table"
	}
	return name
}

// nameJobs gives each table its package, which also names its job. Names from
// the configuration go first, and then the earlier table keeps the plain name.
func nameJobs(tables []*Table) {
	packages, hooks := nameSet{}, nameSet{}
	for _, t := range tables {
		switch name := t.config.Package; {
		case name == "":
		case !packageName.MatchString(name) || len(name) > maxPackageName:
			t.refuse("", "package %q must be a lower-case letter and then up to %d lower-case letters, digits or _", name, maxPackageName-1)
		case reservedPackage(name):
			t.refuse("", "package %q is reserved by Go, Windows or the generated code; choose another, such as %s_table", name, name)
		case packages[name]:
			t.refuse("", "package %q is given to two tables; choose another", name)
		default:
			t.Package = packages.claim(name)
		}
	}
	// Further listings come last, so that adding one renames no other table.
	var further []*Table
	named := map[*Table]bool{}
	for _, t := range tables {
		switch c := t.config; {
		case t.Package != "":
		case named[t.first]:
			further = append(further, t)
		default:
			named[t.first] = true
			name := defaultPackage(c.Name)
			t.Package = packages.claim(name, defaultPackage(t.Group.Name+"_"+c.Name), name+"_"+fingerprint(c.Library+"."+c.Name))
		}
	}
	for _, t := range further {
		name := t.listingName()
		t.Package = packages.claim(defaultPackage(name), defaultPackage(t.Group.Name+"_"+name), defaultPackage(name+"_"+fingerprint(t.config.Library+"."+name)))
	}
	for _, t := range tables {
		hook := exported(t.Package)
		t.Hook = hooks.claim(hook, hook+"_"+fingerprint(t.Package))
	}
}

// listingName names a further listing by what it writes, and not by its place: its
// target and, if another listing has that too, the constants in which they differ.
func (t *Table) listingName() string {
	name := t.config.Name + "_" + t.config.Target
	for _, column := range sortedKeys(t.config.Constants) {
		text := t.config.Constants[column]
		differs := func(other *Table) bool { return other.first == t.first && other.config.Constants[column] != text }
		if slices.ContainsFunc(t.writers(), differs) {
			name += "_" + text
		}
	}
	return name
}
