package verify

import "github.com/cordon/cordon/internal/ir"

func (v *verifier) globals() {
	for i := range v.k.Globals {
		v.at(inGlobal, i)
		v.data(&v.k.Globals[i].Init, v.k.Globals[i].Type)
	}
}

// fits reports whether bits is a constant of a kind, as ir.OpConst writes one.
func fits(bits uint64, kind ir.Kind) bool {
	spare := 64 - kind.Bits()
	switch {
	case kind == ir.Bool:
		return bits <= 1
	case kind.IsSigned():
		return int64(bits<<spare)>>spare == int64(bits)
	case kind.IsInteger() || kind.IsFloat():
		return bits<<spare>>spare == bits
	}
	return false
}

// data checks a static value of type id. The limits have bounded its depth.
func (v *verifier) data(d *ir.Data, id ir.TypeID) {
	k, t := v.k, v.k.Under(id)
	if d.Text != "" && d.Form != ir.FormText ||
		len(d.Elems) > 0 && d.Form != ir.FormElems && d.Form != ir.FormBox ||
		d.Bits != 0 && (d.Form == ir.FormZero || d.Form == ir.FormText || d.Form == ir.FormElems) {
		v.fail("data.parts", "a value has a part that does not belong to its form")
	}
	switch d.Form {
	case ir.FormZero:
	case ir.FormBits:
		if !fits(d.Bits, t.Kind) {
			v.fail("data.bits", "%#x is not a constant of type %v", d.Bits, id)
		}
	case ir.FormText:
		if t.Kind != ir.String && (t.Kind != ir.Array || k.Kind(t.Elem) != ir.Uint8 || uint64(len(d.Text)) > t.Len) {
			v.fail("data.text", "%v cannot hold %d bytes of text", id, len(d.Text))
		}
	case ir.FormElems:
		aggregate := t.Kind == ir.Struct || t.Kind == ir.Array || t.Kind.IsComplex()
		if !aggregate || uint64(len(d.Elems)) > max(t.Len, uint64(t.NumParts())) {
			v.fail("data.elems", "%v cannot hold %d elements", id, len(d.Elems))
			return
		}
		for i := range d.Elems {
			v.data(&d.Elems[i], t.Part(i))
		}
	case ir.FormAddr:
		if v.exists("data.global", "global", d.Bits, len(k.Globals)) {
			if target := k.Globals[d.Bits].Type; t.Kind != ir.Pointer || t.Elem != target {
				v.fail("data.address", "%v cannot point to a global of type %v", id, target)
			}
		}
	case ir.FormSlice:
		if v.exists("data.array", "global", d.Bits, len(k.Globals)) {
			target := k.Globals[d.Bits].Type
			if array := k.Under(target); t.Kind != ir.Slice || array.Kind != ir.Array || array.Elem != t.Elem {
				v.fail("data.slice", "%v cannot be a slice of a global of type %v", id, target)
			}
		}
	case ir.FormFunc:
		if v.exists("data.function", "function", d.Bits, len(k.Funcs)) {
			v.closed("data.captures", ir.FuncID(d.Bits))
			if f := &k.Funcs[d.Bits]; !v.holdsFunc(id, f) {
				v.fail("data.signature", "%v cannot hold a function of type %v", id, f.Sig)
			}
		}
	case ir.FormBox:
		v.boxedData(d, id)
	default:
		v.fail("data.form", "form %d is unknown", d.Form)
	}
}

func (v *verifier) boxedData(d *ir.Data, iface ir.TypeID) {
	held := ir.TypeID(min(d.Bits, ir.MaxTypes))
	if !v.hasType("data.type", held) {
		return
	}
	if v.k.Kind(iface) != ir.Interface || v.k.Kind(held) == ir.Interface || len(d.Elems) != 1 {
		v.fail("data.box", "%v cannot be a box around %d values of type %v", iface, len(d.Elems), held)
		return
	}
	v.boxed[held] = true
	v.implements("data.implements", held, iface)
	v.data(&d.Elems[0], held)
}
