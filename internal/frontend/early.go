package frontend

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/frontend/load"
)

// A timing says when Go's compiler runs an instruction within its statement.
type timing int

const (
	late  timing = iota // when something needs it, or at the end
	free                // as soon as its operands are known, since it neither reads a variable nor faults
	early               // in its turn, with the operands that it needs
	last                // after all that comes before it
)

func (o *outline) timingOf(instr ssa.Instruction) timing {
	if o.statementOf[instr] == (span{}) {
		return last
	}
	switch instr := instr.(type) {
	case *ssa.Call, *ssa.MakeSlice, *ssa.MakeMap, *ssa.MakeChan:
		if instr.Pos().IsValid() {
			return early
		}
	case *ssa.Alloc, *ssa.Extract, *ssa.Field, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.MakeInterface, *ssa.MakeClosure:
		return free
	case *ssa.BinOp, *ssa.Index, *ssa.SliceToArrayPointer:
		return late
	case *ssa.FieldAddr, *ssa.IndexAddr:
		return choose(o.isElement(instr.(ssa.Value)), free, late)
	case *ssa.UnOp:
		if instr.Op == token.ARROW {
			return early
		}
		return choose(isTemporary(instr.X) && o.statementOf[instr].holds(instr.X.Pos()), free, late)
	case *ssa.Convert:
		return choose(isString(instr.X.Type()) && !isString(instr.Type()), early, late)
	case *ssa.Slice:
		_, isWritten := o.exprOf[instr].(*ast.SliceExpr)
		return choose(isTemporary(instr.X) && !isWritten, free, early)
	case *ssa.TypeAssert:
		return choose(isPointerShaped(instr.AssertedType) || checksMethodValue(instr), late, early)
	case *ssa.Lookup:
		return choose(o.convertsBytes(instr.Index, instr), early, late)
	case *ssa.Store:
		if cell, ok := instr.Addr.(*ssa.Alloc); ok && cell.Comment == "new" && o.statementOf[instr].holds(cell.Pos()) {
			return early
		}
		return choose(o.temporaryAt(instr.Addr, instr) != nil, free, late)
	case *ssa.MapUpdate:
		if m, ok := instr.Map.(*ssa.MakeMap); ok && o.statementOf[instr].holds(m.Pos()) {
			return early // an entry of a literal
		}
	}
	return last
}

func choose(cond bool, yes, no timing) timing {
	if cond {
		return yes
	}
	return no
}

// copiedAt returns the values that Go's compiler copies to temporaries once it gets to
// instr. It does so where its runtime wants an address, and the value has none.
func (o *outline) copiedAt(instr ssa.Instruction) (values []ssa.Value) {
	if op, ok := instr.(*ssa.BinOp); ok && isAggregate(op.X.Type()) {
		values = slices.DeleteFunc([]ssa.Value{op.X, op.Y}, o.isVariable)
	}
	if v, ok := instr.(ssa.Value); ok && o.isCopied(v, instr) {
		values = append(values, v)
	}
	return values
}

// isCopied reports whether v is copied for a use that it has in the statement of at.
func (o *outline) isCopied(v ssa.Value, at ssa.Instruction) bool {
	def, ok := v.(ssa.Instruction)
	if !ok || o.statementOf[def] != o.statementOf[at] {
		return false
	}
	return slices.ContainsFunc(*v.Referrers(), func(use ssa.Instruction) bool {
		return o.statementOf[use] == o.statementOf[at] && o.copiesOperand(use, v)
	})
}

func (o *outline) copiesOperand(use ssa.Instruction, v ssa.Value) bool {
	switch use := use.(type) {
	case *ssa.MakeInterface:
		return !boxedByValue(v.Type()) && !o.isVariable(v)
	case *ssa.Lookup:
		return use.Index == v && o.copiesKey(use.X, v)
	case *ssa.MapUpdate:
		return use.Key == v && o.copiesKey(use.Map, v)
	}
	return false
}

func (o *outline) copiesKey(m, key ssa.Value) bool {
	if typ := m.Type().Underlying().(*types.Map); keyedByValue(typ) {
		return isAggregate(typ.Key()) // it is copied to be read as a word or a string
	}
	return !o.isVariable(key)
}

// isVariable reports whether v is read from an addressable operand, and not converted.
func (o *outline) isVariable(v ssa.Value) bool {
	switch o.exprOf[v].(type) {
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr, *ast.StarExpr:
		return loadedFrom(v) != nil
	}
	return false
}

// convertsBytes reports whether a key is string(bytes), or a literal that holds one.
// Go then looks it up at once, to spare the copy.
func (o *outline) convertsBytes(key ssa.Value, lookup ssa.Instruction) bool {
	if conv, ok := key.(*ssa.Convert); ok {
		slice, ok := conv.X.Type().Underlying().(*types.Slice)
		return ok && load.Sizes.Sizeof(slice.Elem()) == 1 && o.statementOf[conv] == o.statementOf[lookup]
	}
	literal := loadedFrom(key)
	if !isTemporary(literal) {
		return false
	}
	return slices.ContainsFunc(*literal.Referrers(), func(use ssa.Instruction) bool {
		addr, ok := use.(ssa.Value)
		return ok && o.isElement(addr) && isStoredTo(addr) && o.convertsBytes((*addr.Referrers())[0].(*ssa.Store).Val, lookup)
	})
}

// isTemporary reports whether v is the storage of a literal or of variadic arguments.
func isTemporary(v ssa.Value) bool {
	alloc, ok := v.(*ssa.Alloc)
	return ok && (alloc.Comment == "complit" || alloc.Comment == "slicelit" || alloc.Comment == "varargs")
}

// temporaryAt returns the temporary of user's statement that addr lies in, or nil.
func (o *outline) temporaryAt(addr ssa.Value, user ssa.Instruction) ssa.Value {
	switch addr := addr.(type) {
	case *ssa.FieldAddr:
		return o.temporaryAt(addr.X, user)
	case *ssa.IndexAddr:
		return o.temporaryAt(addr.X, user)
	}
	if isTemporary(addr) && o.statementOf[user].holds(addr.Pos()) {
		return addr
	}
	return nil
}

// isElement reports whether v is an address that serves only to fill a temporary.
func (o *outline) isElement(v ssa.Value) bool {
	switch v.(type) {
	case *ssa.FieldAddr, *ssa.IndexAddr:
		if o.temporaryAt(v, v.(ssa.Instruction)) == nil || !usedOnce(v) {
			return false
		}
		inner, isAddr := (*v.Referrers())[0].(*ssa.FieldAddr)
		return isStoredTo(v) || isAddr && o.isElement(inner)
	}
	return false
}
