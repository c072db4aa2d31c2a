package value

// These methods are for package calc, which reads cells out of turn and adds
// those of derived columns after the source's.

// Cell gives cell i as an image of its own.
func (d *Decoder) Cell(i int) Image { return d.image[i : i+1] }

// Refuse makes err the fault of cell i, unless there is an earlier one. An i of -1 blames no cell.
func (d *Decoder) Refuse(i int, err error) {
	d.refuseNull()
	if d.err == nil {
		d.bad, d.err = i, err
	}
}

// Put makes c cell i, the last and the next one. The image that was given to Reset is left as it is.
func (d *Decoder) Put(i int, c Cell) {
	d.At(i)
	if !d.copied {
		d.image = d.image[:i:i]
		d.copied = true
	}
	d.image = append(d.image[:i], c)
}
