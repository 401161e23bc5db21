package frontend

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/ir"
)

// smallMake is the longest make of a constant size that stays an array, which
// lowering can keep off the heap.
const smallMake = 1024

// findFusions marks the instructions of a block that a later one absorbs, where
// go/ssa's form would cost an allocation or a second search of a map.
func (f *function) findFusions(block *ssa.BasicBlock) {
	for i, instr := range block.Instrs {
		if v, ok := instr.(ssa.Value); ok && len(*v.Referrers()) == 0 {
			f.skipRangeOperand(v)
		}
		switch instr := instr.(type) {
		case *ssa.Slice:
			if alloc, ok := instr.X.(*ssa.Alloc); ok && alloc.Comment == "makeslice" {
				_, fits := indexBelow(instr.High, arrayLen(alloc)+1)
				f.fused[alloc] = !fits || arrayLen(alloc) > smallMake
			}
		case *ssa.Call:
			f.skipMeasured(instr)
			if slice, alloc := appendedArray(instr); alloc != nil {
				f.fused[slice], f.fused[alloc] = true, true
				for _, store := range elementStores(alloc) {
					f.fused[store], f.fused[store.Addr.(ssa.Instruction)] = true, true
				}
			}
		case *ssa.BinOp:
			if isConcat(instr) {
				for _, operand := range []ssa.Value{instr.X, instr.Y} {
					if inner, ok := operand.(*ssa.BinOp); ok && isConcat(inner) && inner.Block() == block && usedOnce(inner) {
						f.fused[inner] = true
					}
				}
			}
		case *ssa.MapUpdate:
			if old, op := updatedEntry(instr); op != nil && i >= 2 && block.Instrs[i-2] == old && block.Instrs[i-1] == op {
				f.fused[old], f.fused[op] = true, true
			}
		}
	}
}

// skipRangeOperand drops an unused value if it is the x of "for i := range x",
// whose length is constant. Go does not evaluate that, so it must not fault.
func (f *function) skipRangeOperand(v ssa.Value) {
	typ := v.Type().Underlying()
	if ptr, ok := typ.(*types.Pointer); ok {
		typ = ptr.Elem().Underlying()
	}
	if _, ok := typ.(*types.Array); !ok || f.fn.Syntax() == nil {
		return
	}
	var operand ast.Expr
	for n := range ast.Preorder(f.fn.Syntax()) {
		if loop, ok := n.(*ast.RangeStmt); ok && loop.X.Pos() <= v.Pos() && v.Pos() < loop.X.End() {
			operand = loop.X
		}
	}
	if operand == nil {
		return
	}
	inside := func(instr ssa.Instruction) bool { return operand.Pos() <= instr.Pos() && instr.Pos() < operand.End() }
	instrs := v.(ssa.Instruction).Block().Instrs
	if slices.ContainsFunc(instrs, func(instr ssa.Instruction) bool { return inside(instr) && isCall(instr) }) {
		return // then the length is not constant
	}
	needed := func(use ssa.Instruction) bool { return !f.fused[use] }
	for _, instr := range slices.Backward(instrs) {
		if part, ok := instr.(ssa.Value); ok && !slices.ContainsFunc(*part.Referrers(), needed) &&
			(inside(instr) || isImplicitLoad(instr, inside)) {
			f.fused[instr] = true
		}
	}
}

// isImplicitLoad recognizes the load of an embedded pointer, which has no position of its own.
func isImplicitLoad(instr ssa.Instruction, inside func(ssa.Instruction) bool) bool {
	load, ok := instr.(*ssa.UnOp)
	if !ok || load.Pos().IsValid() {
		return false
	}
	field, ok := load.X.(*ssa.FieldAddr)
	return ok && inside(field)
}

// indexBelow returns v if it is a constant in [0, limit). The type checker has
// not seen to that, since go/ssa also makes constants of variables.
func indexBelow(v ssa.Value, limit int64) (int64, bool) {
	c, ok := v.(*ssa.Const)
	if !ok {
		return 0, false
	}
	n, exact := constant.Int64Val(constant.ToInt(c.Value))
	return n, exact && n >= 0 && n < limit
}

func usedOnce(v ssa.Value) bool { return len(*v.Referrers()) == 1 }

// appendedArray returns the temporary that holds the a and b of append(s, a, b).
func appendedArray(call *ssa.Call) (*ssa.Slice, *ssa.Alloc) {
	if builtin, ok := call.Call.Value.(*ssa.Builtin); !ok || builtin.Name() != "append" {
		return nil, nil
	}
	slice, ok := call.Call.Args[1].(*ssa.Slice)
	if !ok {
		return nil, nil
	}
	if alloc, ok := slice.X.(*ssa.Alloc); ok && alloc.Comment == "varargs" {
		return slice, alloc
	}
	return nil, nil
}

// elementStores returns the stores that fill an array of arguments, by index.
func elementStores(alloc *ssa.Alloc) []*ssa.Store {
	stores := make([]*ssa.Store, arrayLen(alloc))
	for _, use := range *alloc.Referrers() {
		if addr, ok := use.(*ssa.IndexAddr); ok {
			stores[addr.Index.(*ssa.Const).Int64()] = (*addr.Referrers())[0].(*ssa.Store)
		}
	}
	return stores
}

func (f *function) emitAppendValues(s ir.Reg, alloc *ssa.Alloc) ir.Reg {
	end := f.length(s)
	s = f.arith(ir.OpGrow, s, f.int(arrayLen(alloc)))
	for i, store := range elementStores(alloc) {
		at := end
		if i > 0 {
			at = f.arith(ir.OpAdd, end, f.int(int64(i)))
		}
		f.store(f.elemAddr(s, at), f.valueAs(store.Val, f.under(s).Elem))
	}
	return s
}

func isCall(instr ssa.Instruction) bool {
	_, ok := instr.(*ssa.Call)
	op, _ := instr.(*ssa.UnOp)
	return ok || op != nil && op.Op == token.ARROW
}

func isConcat(v *ssa.BinOp) bool {
	basic, ok := v.Type().Underlying().(*types.Basic)
	return ok && v.Op == token.ADD && basic.Info()&types.IsString != 0
}

// concatOperands appends the strings that a tree of additions joins.
func (f *function) concatOperands(parts []ir.Reg, v *ssa.BinOp, typ ir.TypeID) []ir.Reg {
	for _, operand := range []ssa.Value{v.X, v.Y} {
		if inner, ok := operand.(*ssa.BinOp); ok && f.fused[inner] {
			parts = f.concatOperands(parts, inner, typ)
		} else {
			parts = append(parts, f.valueAs(operand, typ))
		}
	}
	return parts
}

// updatedEntry recognizes m[k] op= x, for an operation that cannot panic.
func updatedEntry(update *ssa.MapUpdate) (*ssa.Lookup, *ssa.BinOp) {
	op, ok := update.Value.(*ssa.BinOp)
	if !ok || !usedOnce(op) || isConcat(op) {
		return nil, nil
	}
	old, ok := op.X.(*ssa.Lookup)
	if !ok || !usedOnce(old) || old.X != update.Map || old.Index != update.Key {
		return nil, nil
	}
	switch op.Op {
	case token.ADD, token.SUB, token.MUL, token.AND, token.OR, token.XOR, token.AND_NOT:
		return old, op
	}
	return nil, nil
}

func (f *function) emitMapUpdate(update *ssa.MapUpdate) {
	m, key := f.value(update.Map), f.value(update.Key)
	if _, op := updatedEntry(update); op != nil && f.fused[op] {
		slot := f.callRep(m, "Slot", key)[0]
		old := f.load(slot)
		f.store(slot, f.binary(op.Op, old, f.valueAs(op.Y, f.typeOf(old))))
		return
	}
	f.callRep(m, "Set", key, f.value(update.Value))
}
