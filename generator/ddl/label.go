package ddl

func (s *schema) label(p *parser) {
	switch {
	case p.accept("TABLE"):
		if t := s.table(p); t != nil {
			p.expect("IS")
			t.Label = s.readable(p.here(), p.literal())
		}
	case p.accept("COLUMN"), p.ahead(1).is("("), p.ahead(3).is("(") && (p.ahead(1).is(".") || p.ahead(1).is("/")):
		s.labelColumns(p)
	}
}

// labelColumns reads "TABLE (COLUMN IS ..., ...)" or "TABLE.COLUMN IS ...".
func (s *schema) labelColumns(p *parser) {
	end := p.pos + 1
	for end+1 < len(p.tokens) && (p.tokens[end].is(".") || p.tokens[end].is("/")) {
		end += 2
	}
	if end < len(p.tokens) && p.tokens[end].is("(") {
		if t := s.table(p); t != nil {
			p.list(func() { s.labelColumn(p, t) })
		}
		return
	}
	if end < p.pos+3 {
		p.expected("a table and a column")
		return
	}
	all := p.tokens
	p.tokens = all[:end-2]
	if t := s.table(p); t != nil {
		p.tokens, p.pos = all, end-1
		s.labelColumn(p, t)
	}
}

func (s *schema) labelColumn(p *parser, t *table) {
	at, name := p.here(), p.name()
	asText := p.accept("TEXT")
	p.expect("IS")
	label := s.readable(at, p.literal())
	switch c := t.column(name); {
	case p.err != nil:
	case c == nil:
		s.warnf(at, "skipped the label of %s, which is not a column of table %s", name, t)
	case label == "":
	case asText:
		c.Label = label
	case c.Label == "":
		c.Label = c.Heading(label)
	}
}
