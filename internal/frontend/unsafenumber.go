package frontend

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/frontend/load"
	"github.com/cordon/cordon/internal/ir"
)

// No instruction makes a pointer of a number. So a conversion from uintptr must move a
// pointer that the same function has turned into a number. Where the number is that
// pointer plus an offset, as it mostly is, the pointer is never numbered at all.
// Otherwise the function notes its origins as it runs, and tries each.

func isUintptr(typ types.Type) bool { return typ.Underlying() == types.Typ[types.Uintptr] }

// makesPointer reports whether an instruction converts a number to an unsafe.Pointer.
func makesPointer(instr any) bool {
	c, ok := instr.(*ssa.Convert)
	return ok && isUintptr(c.X.Type()) && isOpaque(c.Type())
}

// reflectedAddress returns the method of reflect.Value by which a call gets an address as a number, or "".
func reflectedAddress(instr any) string {
	if call, ok := instr.(*ssa.Call); ok {
		switch name := calleeName(call); name {
		case "(reflect.Value).Pointer", "(reflect.Value).UnsafeAddr":
			return call.Call.StaticCallee().Name()
		}
	}
	return ""
}

func calleeName(call *ssa.Call) string {
	if fn, ok := call.Call.Value.(*ssa.Function); ok {
		if obj, ok := fn.Object().(*types.Func); ok && obj.Pkg() != nil && (obj.Pkg().Path() == "reflect" || obj.Pkg().Path() == "sync/atomic") {
			return obj.FullName()
		}
	}
	return ""
}

// makesNumber reports whether an instruction gives the number of a pointer.
func makesNumber(instr any) bool {
	c, ok := instr.(*ssa.Convert)
	return ok && isOpaque(c.X.Type()) && isUintptr(c.Type()) || reflectedAddress(instr) != ""
}

// sameNumber returns the operand of v, if v only gives a number of 64 bits another type.
func sameNumber(v ssa.Value) ssa.Value {
	switch v := v.(type) {
	case *ssa.ChangeType:
		return v.X
	case *ssa.Convert:
		if isWordNumber(v.X.Type()) && isWordNumber(v.Type()) {
			return v.X
		}
	}
	return nil
}

func isWordNumber(typ types.Type) bool {
	basic, ok := typ.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsInteger != 0 && basic.Info()&types.IsUntyped == 0 && load.Sizes.Sizeof(basic) == wordSize
}

// hasNumber reports whether the number of a pointer is among the terms of an expression.
func hasNumber(v ssa.Value) bool {
	const most = 32 // so that a long chain is not walked for each of its links
	todo := []ssa.Value{v}
	for i := 0; i < min(len(todo), most); i++ {
		if op, ok := todo[i].(*ssa.BinOp); ok {
			todo = append(todo, op.X, op.Y)
		} else if x := sameNumber(todo[i]); x != nil {
			todo = append(todo, x)
		} else if makesNumber(todo[i]) {
			return true
		}
	}
	return false
}

// baseOf returns the number of a pointer to which v only adds an offset, if nothing else uses the sum or its parts.
func baseOf(v ssa.Value) ssa.Value {
	for v != nil && v.Referrers() != nil && usedOnce(v) {
		switch op, _ := v.(*ssa.BinOp); {
		case makesNumber(v):
			return v
		case op == nil:
			v = sameNumber(v)
		case (op.Op == token.ADD || op.Op == token.SUB) && !hasNumber(op.Y):
			v = op.X
		case op.Op == token.ADD && !hasNumber(op.X):
			v = op.Y
		default:
			return nil
		}
	}
	return nil
}

// A numbering says how a function turns numbers into pointers.
type numbering struct {
	bases []ssa.Value
	// traced says that it needs its origins.
	traced bool
	// forgery is a conversion of a number that cannot have come from a pointer in this function.
	forgery *ssa.Convert
}

func numberingOf(fn *ssa.Function) (n numbering) {
	sources, headers := 0, false
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			c, _ := instr.(*ssa.Convert)
			switch {
			case makesNumber(instr):
				sources++
			case c == nil:
			case makesPointer(c):
				if base := baseOf(c.X); base != nil {
					n.bases = append(n.bases, base)
				} else if !isZeroConst(c.X) {
					n.traced, n.forgery = true, c
				}
			case isOpaque(c.Type()) || isCast(c):
				for _, elem := range []types.Type{pointee(c.X.Type()), pointee(c.Type())} {
					if elem != nil && holdsUintptr(elem) {
						headers, n.traced = true, n.traced || isAggregate(elem)
					}
				}
			}
		}
	}
	if sources > len(n.bases) || headers {
		n.forgery = nil
	}
	return n
}

func isZeroConst(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && (c.Value == nil || constant.Sign(c.Value) == 0)
}

func holdsUintptr(typ types.Type) bool {
	cells, _ := cellsOf(typ)
	return slices.ContainsFunc(cells, func(c cell) bool { return isUintptr(c.typ) })
}

// startNumbering prepares a function for its conversions from uintptr.
func (f *function) startNumbering() {
	n := numberingOf(f.fn)
	if n.forgery != nil {
		f.locate(n.forgery.Pos())
		f.t.refuseForgery()
		f.locate(f.fn.Pos())
	}
	if len(n.bases) > 0 {
		f.bases = map[ssa.Value]ir.Reg{}
	}
	for _, base := range n.bases {
		f.bases[base] = 0
	}
	if n.traced {
		f.origins, f.hasOrigins, f.t.numbered = f.alloc(f.t.runtimeType("Origins")), true, true
	}
}

func (t *translator) refuseForgery() {
	t.unsupported(t.pkgID(declaringPackage(t.current)), "a uintptr becomes an unsafe.Pointer, and no pointer in this function is its origin",
		"keep the pointer as an unsafe.Pointer, and move it with unsafe.Add")
}

// originsOrNil returns a *rt.Origins.
func (f *function) originsOrNil() ir.Reg {
	if f.hasOrigins {
		return f.origins
	}
	return f.zero(f.t.pointerTo(f.t.runtimeType("Origins")))
}

// numberOf returns the number of an address.
func (f *function) numberOf(p ir.Reg) ir.Reg {
	f.t.numbered = f.t.numbered || !f.t.k.Packages[f.pkg].Library
	if f.hasOrigins {
		return f.callRuntime("NumberOf", f.origins, p)[0]
	}
	return f.op(ir.OpPosition, ir.TUintptr, p)
}

// emitNumber translates an instruction if it converts between a pointer and a number.
func (f *function) emitNumber(instr ssa.Instruction) bool {
	v, _ := instr.(ssa.Value)
	_, isBase := f.bases[v]
	switch c, _ := instr.(*ssa.Convert); {
	case makesPointer(instr):
		f.emitPointer(c)
	case !makesNumber(instr):
		return false
	case isBase:
		f.bases[v] = f.numberedAddress(v)
		f.define(v, f.constant(ir.TUintptr, 0))
	case c != nil:
		f.define(c, f.numberOf(f.address(c.X)))
	default:
		f.t.numbered = f.t.numbered || !f.t.k.Packages[f.pkg].Library
		n := f.emitCall(instr.(*ssa.Call))[0]
		f.define(v, n)
		if f.hasOrigins {
			f.callRuntime("NoteOrigin", f.origins, f.numberedAddress(v), n)
		}
	}
	return true
}

// numberedAddress returns the address whose number v gives.
func (f *function) numberedAddress(v ssa.Value) ir.Reg {
	if c, ok := v.(*ssa.Convert); ok {
		return f.address(c.X)
	}
	recv := v.(*ssa.Call).Call.Args[0]
	x := f.value(recv)
	if reflectedAddress(v) == "UnsafeAddr" {
		x = f.call(f.t.method(recv.Type(), nil, "Addr"), x)[0]
	}
	return f.call(f.t.method(recv.Type(), nil, "UnsafePointer"), x)[0]
}

func (f *function) emitPointer(c *ssa.Convert) {
	switch base := baseOf(c.X); {
	case base != nil:
		from := base
		if number, ok := base.(*ssa.Convert); ok {
			from = number.X
		}
		f.emitAdd(c, from, f.bases[base], f.number(f.value(c.X), ir.TInt))
	case isZeroConst(c.X):
		f.define(c, f.zero(ir.TOpaque))
	default:
		f.define(c, f.callRuntime("PointerOf", f.origins, f.value(c.X))[0])
	}
}

// finishNumbers spares the engine the work of numbering pointers as Go would, if only
// the library does it: that asks for identity and for overlap, which addresses show as well.
func (t *translator) finishNumbers() {
	if t.numbered {
		return
	}
	for i := range t.k.Funcs {
		for j, in := range t.k.Funcs[i].Code {
			if in.Op == ir.OpPosition {
				t.k.Funcs[i].Code[j].Op = ir.OpAddrInt
			}
		}
	}
}
