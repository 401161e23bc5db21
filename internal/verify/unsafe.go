package verify

import (
	"slices"

	"github.com/cordon/cordon/internal/ir"
)

// The instructions behind package unsafe check their operands as they run, so any
// operands of the right types are safe.

func (c *body) view() {
	isString := func(s slot) bool { return c.under(s).Kind == ir.String }
	switch {
	case c.isBytes(arg(0)):
		c.kind("view.string", def(0), aString)
	case !isString(arg(0)):
		c.mismatch("view.operand", arg(0), "a string or a slice of bytes")
	case !c.isBytes(def(0)):
		c.mismatch("view.bytes", def(0), "a slice of bytes")
	}
}

func (c *body) span() {
	c.kind("span.address", arg(0), kindSet{1 << ir.Opaque, "an opaque"})
	c.kind("span.count", arg(1), anInt)
	c.kind("span.result", def(0), aSlice)
}

// unsafeSymbol returns the symbol as which the rules check an instruction, or "" if it has nothing to do with package unsafe.
// What can take a reference from a field that the code does not name is as strong as reflection, and has a symbol of its own.
func (a *access) unsafeSymbol(f *ir.Func, in *ir.Instr) string {
	switch in.Op {
	case ir.OpView:
		return "unsafe.String"
	case ir.OpOffset, ir.OpPosition:
		return "unsafe.Add"
	case ir.OpSpan:
		if !a.holdsReference(a.k.Under(f.Regs[in.Defs[0]]).Elem) {
			return "unsafe.Slice"
		}
		return "unsafe.Pointer"
	case ir.OpRefAt, ir.OpRefSpan:
		return "unsafe.Pointer"
	}
	return ""
}

// holdsReference recurses only through what a value contains, whose depth is bounded.
func (a *access) holdsReference(id ir.TypeID) bool {
	id = a.underlying(id)
	holds, known := a.traced[id]
	if known {
		return holds
	}
	switch t := &a.k.Types[id]; t.Kind {
	case ir.Array:
		holds = a.holdsReference(t.Elem)
	case ir.Struct:
		holds = slices.ContainsFunc(t.Fields, func(f ir.Field) bool { return a.holdsReference(f.Type) })
	default:
		holds = t.Kind > ir.Complex128
	}
	if a.traced == nil {
		a.traced = map[ir.TypeID]bool{}
	}
	a.traced[id] = holds
	return holds
}
