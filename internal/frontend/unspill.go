package frontend

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/frontend/load"
	"github.com/cordon/cordon/internal/ir"
)

// go/ssa puts a struct in memory as soon as code names a field of it. That makes the methods of
// small types look too large to inline. So two kinds of local stay values: one that is
// assigned once and then only read, such as a receiver, and a literal that is only filled and read whole.

// maxUnspilled is the size of the largest such struct.
const maxUnspilled = 8 * wordSize

// An unspilled is the contents of a local that is not in memory.
type unspilled struct {
	whole  ir.Reg
	fields map[int]ir.Reg // of a literal; nil for the other kind
}

// unspill decides whether a local can do without memory.
func (f *function) unspill(alloc *ssa.Alloc) bool {
	typ, ok := pointee(alloc.Type()).Underlying().(*types.Struct)
	if !ok || alloc.Heap || f.literals[alloc] != nil {
		return false
	}
	if size := load.Sizes.Sizeof(typ); size <= 0 || size > maxUnspilled {
		return false
	}
	var local unspilled
	if f.isFilledOnce(alloc, typ) {
		local.fields = map[int]ir.Reg{}
	} else if !f.isAssignedOnce(alloc) {
		return false
	}
	if f.unspilled == nil {
		f.unspilled = map[ssa.Value]*unspilled{}
	}
	f.unspilled[alloc] = &local
	return true
}

// reach is how many instructions after a local's own are searched for what writes it.
const reach = 64

// following returns the instructions that closely follow the current one in its block.
func (f *function) following() []ssa.Instruction { return f.rest[:min(len(f.rest), reach)] }

// isAssignedOnce reports whether a store of the whole precedes all other uses of a local, which only read it.
func (f *function) isAssignedOnce(alloc *ssa.Alloc) bool {
	near := f.following()
	first := slices.IndexFunc(near, func(instr ssa.Instruction) bool {
		return slices.ContainsFunc(instr.Operands(nil), func(v *ssa.Value) bool { return *v == alloc })
	})
	if first < 0 {
		return false
	}
	store, ok := near[first].(*ssa.Store)
	return ok && store.Addr == alloc && !f.fused[store] &&
		everyUse(alloc, func(use ssa.Instruction) bool { return use == store || f.onlyReads(use) })
}

// onlyReads reports whether a use of a pointer to a struct reads it, or leads only to reads of its fields.
func (f *function) onlyReads(use ssa.Instruction) bool {
	switch use := use.(type) {
	case *ssa.UnOp:
		return use.Op == token.MUL && use.Block() != f.fn.Recover
	case *ssa.FieldAddr:
		return everyUse(use, f.onlyReads)
	}
	return false
}

// isFilledOnce reports whether a local's block writes each of its fields, and then reads it whole, and nothing else uses it.
// All must be written, since the access rules take every field of a value that is composed.
func (f *function) isFilledOnce(alloc *ssa.Alloc, typ *types.Struct) bool {
	if len(*alloc.Referrers()) != typ.NumFields()+1 {
		return false
	}
	filled := map[int]bool{}
	for _, instr := range f.following() {
		switch instr := instr.(type) {
		case *ssa.Store:
			field, ok := instr.Addr.(*ssa.FieldAddr)
			if ok && field.X == alloc && usedOnce(field) && !f.fused[instr] && !f.isBlank(field) {
				filled[field.Field] = true
			}
		case *ssa.UnOp:
			if instr.X == alloc {
				return len(filled) == typ.NumFields()
			}
		}
	}
	return false
}

// emitUnspilled translates an instruction if it has to do with a local that is not in memory.
func (f *function) emitUnspilled(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.Alloc:
		return f.unspill(instr)
	case *ssa.FieldAddr:
		outer := f.unspilled[instr.X]
		if outer != nil && outer.fields == nil {
			f.unspilled[instr] = &unspilled{whole: f.field(outer.whole, instr.Field)}
		}
		return outer != nil
	case *ssa.Store:
		if local := f.unspilled[instr.Addr]; local != nil {
			local.whole = f.valueAs(instr.Val, f.t.typeID(pointee(instr.Addr.Type())))
			return true
		}
		if field, ok := instr.Addr.(*ssa.FieldAddr); ok && f.unspilled[field.X] != nil {
			f.unspilled[field.X].fields[field.Field] = f.valueAs(instr.Val, f.t.typeID(pointee(field.Type())))
			return true
		}
	case *ssa.UnOp:
		local := f.unspilled[instr.X]
		if local == nil {
			return false
		}
		if local.fields != nil {
			parts := make([]ir.Reg, len(local.fields))
			for i := range parts {
				parts[i] = local.fields[i]
			}
			local.whole = f.op(ir.OpCompose, f.t.typeID(instr.Type()), parts...)
		}
		f.define(instr, local.whole)
		return true
	}
	return false
}
