package frontend

import (
	"go/token"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/ir"
)

// minTemplate is the fewest constants for which a literal is copied from static data.
const minTemplate = 16

// A literal is the constant part of a composite literal in a function.
//
// go/ssa stores each element on its own. For a table that would make the
// function so long that compiling it to native code took seconds.
type literal struct {
	root    ssa.Value           // an Alloc or a MakeMap
	elems   map[int64]ssa.Value // of an Alloc; nil for one that code computes
	entries [][2]ssa.Value      // of a MakeMap
	instrs  []ssa.Instruction   // that the template makes needless
	size    int                 // constants, at any depth
	length  int64
	uses    int  // of root, by instrs
	closed  bool // other code has seen root
	nested  bool // the whole is a constant in another literal
}

// A literalFinder reads one block.
type literalFinder struct {
	open  map[ssa.Value]*literal // by root
	whole map[ssa.Value]*literal // by the load of a literal that is all constant
}

// findLiterals finds the big literals of a block, and marks what their templates replace.
func (f *function) findLiterals(block *ssa.BasicBlock) {
	lf := literalFinder{open: map[ssa.Value]*literal{}, whole: map[ssa.Value]*literal{}}
	var all []*literal
	for _, instr := range block.Instrs {
		switch instr := instr.(type) {
		case *ssa.Alloc:
			if instr.Comment == "complit" || instr.Comment == "slicelit" {
				lf.open[instr] = &literal{root: instr, elems: map[int64]ssa.Value{}}
				all = append(all, lf.open[instr])
			}
		case *ssa.MakeMap:
			lf.open[instr] = &literal{root: instr}
			all = append(all, lf.open[instr])
		default:
			if len(all) > 0 && !lf.absorb(instr) {
				for _, operand := range instr.Operands(nil) {
					if lit := lf.open[*operand]; lit != nil {
						lit.closed = true
					}
				}
			}
		}
	}
	for load, lit := range lf.whole {
		f.literals[load] = lit
	}
	for _, lit := range all {
		if !lit.nested && lit.size >= minTemplate && isDense(lit.length, len(lit.elems)) {
			f.literals[lit.root] = lit
			for _, instr := range lit.instrs {
				f.fused[instr] = true
			}
		}
	}
}

// element takes apart the address of a literal's element that serves one store.
func (lf *literalFinder) element(addr ssa.Value) (lit *literal, index int64) {
	switch addr := addr.(type) {
	case *ssa.FieldAddr:
		lit, index = lf.open[addr.X], int64(addr.Field)
	case *ssa.IndexAddr:
		if array, ok := addr.X.(*ssa.Alloc); ok {
			if i, ok := indexBelow(addr.Index, arrayLen(array)); ok {
				lit, index = lf.open[array], i
			}
		}
	}
	if lit == nil || lit.closed || !isStoredTo(addr) {
		return nil, 0
	}
	return lit, index
}

// isStoredTo reports whether the only use of an address is one store through it.
func isStoredTo(addr ssa.Value) bool {
	if !usedOnce(addr) {
		return false
	}
	store, ok := (*addr.Referrers())[0].(*ssa.Store)
	return ok && store.Addr == addr
}

// absorb reports whether an instruction leaves the literals that it uses unseen.
func (lf *literalFinder) absorb(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.FieldAddr, *ssa.IndexAddr:
		lit, _ := lf.element(instr.(ssa.Value))
		return lit != nil
	case *ssa.Store:
		lit, index := lf.element(instr.Addr)
		if lit == nil {
			return false
		}
		if _, again := lit.elems[index]; again {
			lit.closed = true
			return false
		}
		lit.elems[index] = nil
		if !lf.isConstant(instr.Val) {
			return false
		}
		lit.elems[index], lit.length = instr.Val, max(lit.length, index+1)
		lit.uses++
		lit.instrs = append(lit.instrs, instr, instr.Addr.(ssa.Instruction))
		lf.take(lit, instr.Val)
		return true
	case *ssa.MapUpdate:
		lit := lf.open[instr.Map]
		if lit == nil || lit.closed || !lf.isConstant(instr.Key) || !lf.isConstant(instr.Value) {
			return false
		}
		if _, boxed := instr.Key.(*ssa.MakeInterface); boxed && !boxesBasic(instr.Key) {
			return false // hashing it may panic
		}
		lit.entries = append(lit.entries, [2]ssa.Value{instr.Key, instr.Value})
		lit.instrs = append(lit.instrs, instr)
		lf.take(lit, instr.Key)
		lf.take(lit, instr.Value)
		return true
	case *ssa.UnOp:
		lit := lf.open[instr.X]
		if instr.Op == token.MUL && lit != nil && !lit.closed && usedOnce(instr) &&
			len(*lit.root.Referrers()) == lit.uses+1 && isDense(lit.length, len(lit.elems)) {
			lf.whole[instr] = lit
		}
	}
	return false
}

func (lf *literalFinder) isConstant(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.Const, *ssa.Function:
		return true
	case *ssa.MakeInterface:
		return usedOnce(v) && lf.isConstant(v.X)
	}
	return lf.whole[v] != nil
}

// take makes a constant part of a literal.
func (lf *literalFinder) take(lit *literal, v ssa.Value) {
	switch v := v.(type) {
	case *ssa.MakeInterface:
		lit.instrs = append(lit.instrs, v)
		lf.take(lit, v.X)
	case *ssa.UnOp:
		inner := lf.whole[v]
		inner.nested = true
		lit.instrs = append(append(lit.instrs, inner.instrs...), v, inner.root.(ssa.Instruction))
		lit.size += max(inner.size, 1)
	default:
		lit.size++
	}
}

func (f *function) constantData(v ssa.Value) ir.Data {
	switch v := v.(type) {
	case nil:
		return ir.Data{}
	case *ssa.Const:
		return f.t.constData(v.Value, f.t.typeID(v.Type()))
	case *ssa.Function:
		return ir.Data{Form: ir.FormFunc, Bits: uint64(f.callee(v))}
	case *ssa.MakeInterface:
		return f.t.boxData(f.t.typeID(v.X.Type()), f.constantData(v.X))
	}
	return f.literalData(f.literals[v], f.t.typeID(v.Type()))
}

func (f *function) literalData(lit *literal, typ ir.TypeID) ir.Data {
	elems := make([]ir.Data, lit.length)
	for i := range elems {
		elems[i] = f.constantData(lit.elems[int64(i)])
	}
	return f.t.aggregateData(typ, elems)
}

// boxesConstant reports whether an instruction puts a constant in an interface.
// That is static data too, and allocates nothing.
func boxesConstant(instr ssa.Instruction) bool {
	box, ok := instr.(*ssa.MakeInterface)
	if !ok {
		return false
	}
	c, ok := box.X.(*ssa.Const)
	return ok && c.Value != nil
}

type boxKey struct {
	pkg        ir.PkgID
	iface, typ ir.TypeID
	value      string
}

func (f *function) constantBox(v *ssa.MakeInterface) ir.GlobalID {
	t := f.t
	key := boxKey{f.pkg, t.typeID(v.Type()), t.typeID(v.X.Type()), v.X.(*ssa.Const).Value.ExactString()}
	id, ok := t.boxes[key]
	if !ok {
		id = t.addGlobal(ir.Global{Pkg: f.pkg, Type: key.iface, Init: f.constantData(v)})
		t.boxes[key] = id
	}
	return id
}

func (f *function) template(typ ir.TypeID, data ir.Data) ir.Reg {
	return f.global(f.t.addGlobal(ir.Global{Pkg: f.pkg, Type: typ, Init: data}))
}

// fillAlloc copies a literal's constants, if it has a template, to where p points.
func (f *function) fillAlloc(p ir.Reg, lit *literal) {
	if lit == nil {
		return
	}
	typ := f.under(p).Elem
	data := f.literalData(lit, typ)
	if f.t.k.Kind(typ) != ir.Array {
		f.store(p, f.load(f.template(typ, data)))
		return
	}
	elem := f.t.k.Under(typ).Elem
	whole := func(p ir.Reg) ir.Reg { return f.op(ir.OpSlice, f.t.sliceOf(elem), p) }
	f.op(ir.OpCopy, ir.TInt, whole(p), whole(f.template(f.t.arrayOf(elem, uint64(lit.length)), data)))
}

// fillMap inserts a literal's constant entries, if it has a template.
func (f *function) fillMap(m ir.Reg, lit *literal) {
	if lit == nil {
		return
	}
	n := len(lit.entries)
	var columns [2]ir.Reg
	for side, elem := range []ir.TypeID{f.under(m).Key, f.under(m).Elem} {
		elems := make([]ir.Data, n)
		for i, entry := range lit.entries {
			elems[i] = f.constantData(entry[side])
		}
		array := f.t.arrayOf(elem, uint64(n))
		columns[side] = f.template(array, f.t.aggregateData(array, elems))
	}
	f.repeat(f.int(int64(n)), func(i ir.Reg) {
		f.callRep(m, "Set", f.load(f.elemAddr(columns[0], i)), f.load(f.elemAddr(columns[1], i)))
	})
}
