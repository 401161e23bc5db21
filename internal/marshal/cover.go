package marshal

// Covers reports whether one kernel's function has every field that another's has, so that values
// lose nothing between the two. Both plans must be of one Go frame.
func (p *Plan) Covers(other *Plan) bool {
	seen := coverage{}
	return seen.covers(p.Args, other.Args) && seen.covers(p.Results, other.Results)
}

// A coverage holds the pairs that have been compared, so that recursive types end.
type coverage map[[2]*Codec]bool

func (seen coverage) covers(c, other *Codec) bool {
	if seen[[2]*Codec{c, other}] {
		return true
	}
	seen[[2]*Codec{c, other}] = true
	switch {
	case len(seen) > maxLinkSteps:
		return false
	case c.op == opMap:
		return seen.covers(c.fields[0].Codec, other.fields[0].Codec) && seen.covers(c.fields[1].Codec, other.fields[1].Codec)
	case c.op == opArray, c.op == opSlice, c.op == opPointer:
		return seen.covers(c.elem, other.elem)
	}
	byOffset := map[uintptr]*Codec{}
	for _, f := range c.fields {
		if f.op != opNone {
			byOffset[f.hostOffset] = f.Codec
		}
	}
	for _, f := range other.fields {
		if known := byOffset[f.hostOffset]; f.op != opNone && (known == nil || !seen.covers(known, f.Codec)) {
			return false
		}
	}
	return true
}
