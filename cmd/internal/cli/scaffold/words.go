package scaffold

import (
	"regexp"
	"slices"
	"strings"
)

// A phrase is what a name or a label says: its words, each in one form, in alphabetical order.
// So "Qty. on hand", QTYOH and onHandQuantity are one phrase.
type phrase []string

// meanings gives the words that an abbreviation, or another word for the same thing, stands for.
var meanings = synonyms(`
	number: no nbr num nr
	description: desc dsc descr
	quantity: qty
	hand: oh
	amount: amt
	price: prc
	cost: cst
	code: cd cde
	date: dt dte dat
	name: nam nm
	status: sts stat
	type: typ
	weight: wgt wght wt
	balance: bal
	address: addr adr
	phone: phn tel telephone
	email: eml
	zip: postcode zipcode
	colour: color
	customer: cust cus client
	vendor: vend vnd supplier
	product: item itm prod prd article
	category: cat ctg
	warehouse: whs whse
	location: loc
	inventory: stock stk
	order: ord
	employee: emp
	manufacturer: mfr
	line: detail dtl lin
	master: mst mast mstr
	header: hdr`)

func synonyms(lines string) map[string]string {
	known := map[string]string{}
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		word, others, _ := strings.Cut(strings.TrimSpace(line), ":")
		known[word] = word
		for other := range strings.FieldsSeq(others) {
			known[other] = word
		}
	}
	return known
}

var (
	wordPattern  = regexp.MustCompile(`[\pL\pN]+`)
	camelHump    = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	symbolsSpelt = strings.NewReplacer("#", " no ", "$", " amt ", "'s ", " ", "e-mail", "email")
	// A name such as shipped_at or due_on is that of a date.
	dateSuffix = regexp.MustCompile(`_(at|on)$`)
)

func phraseOf(text string) phrase {
	text = strings.ToLower(camelHump.ReplaceAllString(text, "${1}_$2"))
	text = dateSuffix.ReplaceAllString(symbolsSpelt.Replace(text), "_date")
	var p phrase
	for _, word := range wordPattern.FindAllString(text, -1) {
		p = append(p, expand(word)...)
	}
	slices.Sort(p)
	return slices.Compact(p).without("of", "the", "on", "per", "is")
}

// expand also parts two abbreviations that are run together, as in CUSTNO.
func expand(word string) []string {
	if meaning := meanings[word]; meaning != "" {
		return []string{meaning}
	}
	word = singular(word)
	if meaning := meanings[word]; meaning != "" {
		return []string{meaning}
	}
	for i := 2; i < len(word)-1; i++ {
		if first, second := meanings[word[:i]], meanings[word[i:]]; first != "" && second != "" {
			return []string{first, second}
		}
	}
	return []string{word}
}

var (
	pluralInEs  = regexp.MustCompile(`(ss|tus|x|ch|sh)es$`)
	singularInS = regexp.MustCompile(`(ss|tus|is)$|^.{0,3}$`)
)

func singular(word string) string {
	switch {
	case singularInS.MatchString(word):
		return word
	case strings.HasSuffix(word, "ies"):
		return strings.TrimSuffix(word, "ies") + "y"
	case pluralInEs.MatchString(word):
		return strings.TrimSuffix(word, "es")
	}
	return strings.TrimSuffix(word, "s")
}

func (p phrase) without(words ...string) phrase {
	return slices.DeleteFunc(slices.Clone(p), func(word string) bool { return slices.Contains(words, word) })
}

func (p phrase) hasAny(words ...string) bool { return len(p.without(words...)) < len(p) }

func (p phrase) String() string { return strings.Join(p, " ") }

// subjectOf gives what a table of that name or label holds: "product" for ITMMST, "Item Master" and catalog_product_entity.
func subjectOf(text string) phrase {
	p := phraseOf(text).without("master", "file", "table", "tbl", "header", "entity", "catalog")
	if p.hasAny("order", "invoice") && p.hasAny("product") {
		p = append(p.without("product", "line"), "line") // order_items
		slices.Sort(p)
	}
	return p
}

// fieldPrefix gives the two letters that start nearly all of a file's field names, as IM in IMITM and IMDSC1, or "".
func (t *table) fieldPrefix() string {
	counts := map[string]int{}
	for _, c := range t.Columns {
		if name := []rune(systemName(c)); len(name) > 3 {
			counts[string(name[:2])]++
		}
	}
	for prefix, n := range counts {
		if n >= 2 && 5*n >= 4*len(t.Columns) {
			return prefix
		}
	}
	return ""
}
