package frontend

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/ir"
)

// emitInstrs translates a block, less its final branch.
func (f *function) emitInstrs(block *ssa.BasicBlock) {
	f.locateBlock(block)
	f.findLiterals(block)
	f.findFusions(block)
	if block.Comment == "rangefunc.resume.ready.check" {
		f.markExhausted(block)
	}
	for i, instr := range block.Instrs[:len(block.Instrs)-1] {
		f.rest = block.Instrs[i+1:]
		if f.fused[instr] || boxesConstant(instr) {
			continue
		}
		if _, isPhi := instr.(*ssa.Phi); !isPhi {
			f.locate(instr.Pos())
		}
		if f.emitUnspilled(instr) || f.emitUnsafe(instr) {
			continue
		}
		switch instr := instr.(type) {
		case *ssa.RunDefers:
			return // emitReturn runs them, and reads the results
		case *ssa.Range:
			f.emitRange(instr)
		case ssa.Value:
			f.define(instr, f.compute(instr)...)
		default:
			f.emitEffect(instr)
		}
	}
}

func (f *function) emitEffect(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Store:
		if field, ok := instr.Addr.(*ssa.FieldAddr); ok && f.isBlank(field) {
			return // a literal may give it a value, but it stays zero
		}
		p := f.value(instr.Addr)
		f.store(p, f.valueAs(instr.Val, f.under(p).Elem))
	case *ssa.MapUpdate:
		f.emitMapUpdate(instr)
	case *ssa.Send:
		f.callRep(f.value(instr.Chan), "Send", f.value(instr.X))
	case *ssa.Go:
		f.callRuntime("Go", f.postponed(instr.Common(), "gowrap"))
	case *ssa.Defer:
		if f.opensDefers {
			f.emitOpenDefer(instr)
			return
		}
		frame := f.frame
		if instr.DeferStack != nil {
			frame = f.value(instr.DeferStack)
		}
		f.callRuntime("Defer", frame, f.postponed(instr.Common(), "deferwrap"))
	default:
		panic(fmt.Sprintf("unknown instruction %T", instr))
	}
}

func (f *function) isBlank(field *ssa.FieldAddr) bool {
	k := f.t.k
	return k.Under(k.Under(f.t.typeID(field.X.Type())).Elem).Fields[field.Field].Name == "_"
}

// compute translates an instruction that has results.
func (f *function) compute(v ssa.Value) []ir.Reg {
	switch v := v.(type) {
	case *ssa.Call:
		return f.emitCall(v)
	case *ssa.TypeAssert:
		return f.emitAssert(v)
	case *ssa.Next:
		return f.emitNext(v)
	case *ssa.Select:
		return f.emitSelect(v)
	case *ssa.Lookup:
		if v.CommaOk {
			return f.callRep(f.value(v.X), "Lookup", f.value(v.Index))
		}
		return f.callRep(f.value(v.X), "Get", f.value(v.Index))
	case *ssa.UnOp:
		if v.Op == token.ARROW && v.CommaOk {
			return f.callRep(f.value(v.X), "Recv")
		}
	}
	return []ir.Reg{f.computeOne(v, f.t.typeID(v.Type()))}
}

func (f *function) computeOne(v ssa.Value, typ ir.TypeID) ir.Reg {
	switch v := v.(type) {
	case *ssa.Phi:
		r := f.get(f.phis[v])
		f.copies[r] = f.phis[v]
		return r
	case *ssa.Extract:
		return f.values[v.Tuple][v.Index]
	case *ssa.BinOp:
		return f.emitBinOp(v, typ)
	case *ssa.UnOp:
		return f.unary(v.Op, f.value(v.X))
	case *ssa.ChangeType:
		return f.value(v.X)
	case *ssa.ChangeInterface:
		f.noteShown(f.t.typeID(v.X.Type()))
		return f.value(v.X)
	case *ssa.Convert:
		return f.convert(f.value(v.X), typ)
	case *ssa.SliceToArrayPointer:
		return f.op(ir.OpArrayPtr, typ, f.value(v.X))
	case *ssa.MakeInterface:
		f.noteShown(f.t.typeID(v.X.Type()))
		f.t.noteBoxed(f.t.typeID(v.X.Type()))
		return f.op(ir.OpBox, typ, f.valueAs(v.X, f.t.typeID(v.X.Type())))
	case *ssa.MakeClosure:
		fn := v.Fn.(*ssa.Function)
		if isRangeBody(fn) {
			f.locate(fn.Pos()) // for the call of the iterator, which follows
		}
		captures := f.bindings(v)
		return f.closure(f.callee(fn), captures...)
	case *ssa.Alloc:
		p := f.alloc(f.t.k.Under(typ).Elem)
		f.reusable[p] = !v.Heap
		f.fillAlloc(p, f.literals[v])
		return p
	case *ssa.MakeSlice:
		return f.op(ir.OpMakeSlice, typ, f.value(v.Len), f.value(v.Cap))
	case *ssa.MakeMap:
		m := f.newRep(typ)
		if v.Reserve != nil {
			f.callRep(m, "Reserve", f.number(f.value(v.Reserve), ir.TInt))
		}
		f.fillMap(m, f.literals[v])
		return m
	case *ssa.MakeChan:
		ch := f.newRep(typ)
		f.callRep(ch, "Init", f.number(f.value(v.Size), ir.TInt))
		return ch
	case *ssa.Field:
		return f.field(f.value(v.X), v.Field)
	case *ssa.FieldAddr:
		return f.opAux(ir.OpFieldAddr, uint64(v.Field), typ, f.value(v.X))
	case *ssa.Index:
		return f.op(ir.OpIndex, typ, f.value(v.X), f.value(v.Index))
	case *ssa.IndexAddr:
		return f.elemAddr(f.value(v.X), f.value(v.Index))
	case *ssa.Slice:
		return f.emitSlice(v, typ)
	}
	panic(fmt.Sprintf("unknown instruction %T", v))
}

func (f *function) bindings(v *ssa.MakeClosure) []ir.Reg {
	captures := make([]ir.Reg, len(v.Bindings))
	for i, bound := range v.Bindings {
		captures[i] = f.valueAs(bound, f.t.typeID(v.Fn.(*ssa.Function).FreeVars[i].Type()))
	}
	return captures
}

func (f *function) emitSlice(v *ssa.Slice, typ ir.TypeID) ir.Reg {
	if alloc, ok := v.X.(*ssa.Alloc); ok && f.fused[alloc] && alloc.Comment == "makeslice" {
		return f.op(ir.OpMakeSlice, typ, f.value(v.High), f.int(arrayLen(alloc)))
	}
	args := []ir.Reg{f.value(v.X)}
	var bounds uint64
	for i, bound := range []ssa.Value{v.Low, v.High, v.Max} {
		if bound != nil {
			bounds |= ir.HasLow << i
			args = append(args, f.value(bound))
		}
	}
	result := f.typeOf(args[0])
	if f.kind(args[0]) == ir.Pointer {
		result = f.t.sliceOf(f.t.k.Under(typ).Elem)
	}
	return f.opAux(ir.OpSlice, bounds, result, args...)
}

func arrayLen(alloc *ssa.Alloc) int64 {
	return alloc.Type().Underlying().(*types.Pointer).Elem().Underlying().(*types.Array).Len()
}

func (f *function) emitAssert(v *ssa.TypeAssert) []ir.Reg {
	x, typ := f.value(v.X), f.t.typeID(v.AssertedType)
	switch {
	case v.CommaOk:
		value, ok := f.assert(x, typ)
		return []ir.Reg{value, ok}
	case checksMethodValue(v):
		f.checkNil(x)
		return nil
	}
	return []ir.Reg{f.op(ir.OpAssert, typ, x)}
}

// checksMethodValue recognizes the assertion by which go/ssa checks the
// interface in a method value. Go reports a nil one as a nil dereference.
func checksMethodValue(v *ssa.TypeAssert) bool {
	isValue := func(instr ssa.Instruction) bool {
		closure, ok := instr.(*ssa.MakeClosure)
		return ok && closure.Pos() == v.Pos() && strings.HasSuffix(closure.Fn.Name(), "$bound")
	}
	return len(*v.Referrers()) == 0 && slices.ContainsFunc(v.Parent().Blocks, func(block *ssa.BasicBlock) bool {
		return slices.ContainsFunc(block.Instrs, isValue)
	})
}

// emitRange starts an iteration. Its state is the operand and a cursor.
func (f *function) emitRange(v *ssa.Range) {
	x := f.value(v.X)
	var cursor ir.Reg
	if f.kind(x) == ir.String {
		cursor = f.op(ir.OpVar, ir.TInt)
		f.set(cursor, f.int(0))
	} else {
		cursor = f.alloc(f.t.runtimeType("MapIter"))
		f.reusable[cursor] = true
	}
	f.values[v] = []ir.Reg{x, cursor}
}

func (f *function) emitNext(v *ssa.Next) []ir.Reg {
	x, cursor := f.values[v.Iter][0], f.values[v.Iter][1]
	if !v.IsString {
		return f.callRep(x, "Next", cursor)
	}
	char := f.op(ir.OpVar, ir.TInt32)
	i := f.get(cursor)
	more := f.test(ir.OpLt, i, f.length(x))
	done := f.open(ir.OpIf, more)
	first := f.op(ir.OpIndex, ir.TUint8, x, i)
	f.when(f.test(ir.OpLt, first, f.constant(ir.TUint8, 0x80)), func() {
		f.set(char, f.number(first, ir.TInt32))
		f.set(cursor, f.arith(ir.OpAdd, i, f.int(1)))
		f.br(done)
	})
	decoded := f.callRuntime("DecodeRune", x, i)
	f.set(char, decoded[0])
	f.set(cursor, decoded[1])
	f.end()
	return []ir.Reg{more, i, f.get(char)}
}

func (f *function) emitSelect(v *ssa.Select) []ir.Reg {
	sel := f.alloc(f.t.runtimeType("Select"))
	var receives []ir.Reg
	for _, state := range v.States {
		if ch := f.value(state.Chan); state.Dir == types.SendOnly {
			f.callRep(ch, "SendCase", sel, f.value(state.Send))
		} else {
			receives = append(receives, f.callRep(ch, "RecvCase", sel)[0])
		}
	}
	choose := "Poll"
	if v.Blocking {
		choose = "Wait"
	}
	results := append(f.callMethod(sel, choose), f.callMethod(sel, "Received")...)
	for _, c := range receives {
		results = append(results, f.callMethod(c, "Value")...)
	}
	return results
}
