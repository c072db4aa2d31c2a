package calc

// A CASE and a COALESCE are written out for each type, since Go would compile
// generic ones anew for each table.

// ends reports whether a WHEN is the last that counts: it is true, or it has a fault.
func (t Truth) ends() bool { return t.is(true) || t.fault != nil }

// TextCase is a CASE that gives a Text.
type TextCase struct {
	ended  bool
	result Text
}

// When is WHEN and THEN.
func (c TextCase) When(test Truth, then Text) TextCase {
	if c.ended || !test.ends() {
		return c
	}
	then.state = test.with(then.state)
	return TextCase{true, then}
}

// Else is ELSE and END.
func (c TextCase) Else(otherwise Text) Text {
	if c.ended {
		return c.result
	}
	return otherwise
}

// IfNull is COALESCE.
func (t Text) IfNull(otherwise Text) Text {
	if t.null {
		return otherwise
	}
	return t
}

// NumberCase is a CASE that gives a Number.
type NumberCase struct {
	ended  bool
	result Number
}

// When is WHEN and THEN.
func (c NumberCase) When(test Truth, then Number) NumberCase {
	if c.ended || !test.ends() {
		return c
	}
	then.state = test.with(then.state)
	return NumberCase{true, then}
}

// Else is ELSE and END.
func (c NumberCase) Else(otherwise Number) Number {
	if c.ended {
		return c.result
	}
	return otherwise
}

// IfNull is COALESCE.
func (n Number) IfNull(otherwise Number) Number {
	if n.null {
		return otherwise
	}
	return n
}

// MomentCase is a CASE that gives a Moment.
type MomentCase struct {
	ended  bool
	result Moment
}

// When is WHEN and THEN.
func (c MomentCase) When(test Truth, then Moment) MomentCase {
	if c.ended || !test.ends() {
		return c
	}
	then.state = test.with(then.state)
	return MomentCase{true, then}
}

// Else is ELSE and END.
func (c MomentCase) Else(otherwise Moment) Moment {
	if c.ended {
		return c.result
	}
	return otherwise
}

// IfNull is COALESCE.
func (m Moment) IfNull(otherwise Moment) Moment {
	if m.null {
		return otherwise
	}
	return m
}

// TruthCase is a CASE that gives a Truth.
type TruthCase struct {
	ended  bool
	result Truth
}

// When is WHEN and THEN.
func (c TruthCase) When(test Truth, then Truth) TruthCase {
	if c.ended || !test.ends() {
		return c
	}
	then.state = test.with(then.state)
	return TruthCase{true, then}
}

// Else is ELSE and END.
func (c TruthCase) Else(otherwise Truth) Truth {
	if c.ended {
		return c.result
	}
	return otherwise
}

// IfNull is COALESCE.
func (t Truth) IfNull(otherwise Truth) Truth {
	if t.null {
		return otherwise
	}
	return t
}
