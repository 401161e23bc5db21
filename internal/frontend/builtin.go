package frontend

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/ir"
)

// builtin calls a predeclared function.
func (b *builder) builtin(fn *ssa.Builtin, args []ir.Reg) []ir.Reg {
	switch name := fn.Name(); name {
	case "close":
		b.callRep(args[0], "Close")
	case "delete":
		b.callRep(args[0], "Delete", args[1])
	case "clear":
		if b.kind(args[0]) == ir.Map {
			b.callRep(args[0], "Clear")
		} else {
			b.do(ir.OpClear, args[0])
		}
	case "print", "println":
		b.print(args, name == "println")
	case "panic":
		b.callRuntime("Panic", args[0])
	case "recover":
		return b.callRuntime("Recover")
	default:
		result := fn.Type().(*types.Signature).Results().At(0).Type()
		return []ir.Reg{b.builtinValue(name, b.t.typeID(result), args)}
	}
	return nil
}

func (b *builder) builtinValue(name string, result ir.TypeID, args []ir.Reg) ir.Reg {
	x := args[0]
	switch name {
	case "len":
		return b.measure(x, ir.OpLen, "Len")
	case "cap":
		return b.measure(x, ir.OpCap, "Cap")
	case "append":
		end := b.length(x)
		x = b.arith(ir.OpGrow, x, b.length(args[1]))
		b.op(ir.OpCopy, ir.TInt, b.opAux(ir.OpSlice, ir.HasLow, b.typeOf(x), x, end), args[1])
		return x
	case "copy":
		return b.op(ir.OpCopy, ir.TInt, args...)
	case "min", "max":
		x = b.as(x, result)
		for _, y := range args[1:] {
			x = b.extreme(name == "min", x, b.as(y, result))
		}
		return x
	case "real":
		return b.field(x, 0)
	case "imag":
		return b.field(x, 1)
	case "complex":
		part := partType(b.t.k.Kind(result))
		return b.op(ir.OpCompose, result, b.as(x, part), b.as(args[1], part))
	case "ssa:wrapnilchk":
		b.checkReceiver(x)
		return x
	}
	panic("unknown builtin " + name)
}

func (b *builder) measure(x ir.Reg, op ir.Op, method string) ir.Reg {
	switch typ := b.under(x); typ.Kind {
	case ir.Map, ir.Chan:
		return b.callRep(x, method)[0]
	case ir.Array:
		return b.constant(ir.TInt, typ.Len)
	case ir.Pointer:
		return b.constant(ir.TInt, b.t.k.Under(typ.Elem).Len)
	}
	return b.op(op, ir.TInt, x)
}

func (b *builder) extreme(least bool, x, y ir.Reg) ir.Reg {
	switch isString := b.kind(x) == ir.String; {
	case isString && least:
		return b.op(ir.OpChoose, b.typeOf(x), b.test(ir.OpLt, y, x), y, x)
	case isString:
		return b.op(ir.OpChoose, b.typeOf(x), b.test(ir.OpLt, x, y), y, x)
	case least:
		return b.arith(ir.OpMin, x, y)
	}
	return b.arith(ir.OpMax, x, y)
}

// print writes its operands with one call of the host.
func (b *builder) print(args []ir.Reg, line bool) {
	var parts []ir.Reg
	for i, x := range args {
		if line && i > 0 {
			parts = append(parts, b.text(" "))
		}
		parts = append(parts, b.format(x))
	}
	if line {
		parts = append(parts, b.text("\n"))
	}
	if len(parts) > 1 {
		parts = []ir.Reg{b.op(ir.OpConcat, ir.TString, parts...)}
	}
	if len(parts) == 1 {
		b.callRuntime("Print", parts[0])
	}
}

var formatters = map[ir.Kind]string{
	ir.Bool: "FormatBool", ir.Float32: "FormatFloat32", ir.Float64: "FormatFloat64",
	ir.Complex64: "FormatComplex64", ir.Complex128: "FormatComplex128", ir.Interface: "FormatInterface",
}

// format returns the string that print writes for x.
func (b *builder) format(x ir.Reg) ir.Reg {
	switch kind := b.kind(x); {
	case kind == ir.String:
		return b.as(x, ir.TString)
	case kind.IsSigned():
		return b.callRuntime("FormatInt", b.number(x, ir.TInt64))[0]
	case kind.IsInteger():
		return b.callRuntime("FormatUint", b.number(x, ir.TUint64))[0]
	case kind.IsReference():
		return b.callRuntime("FormatPointer", b.op(ir.OpAddr, ir.TOpaque, x))[0]
	case kind == ir.Slice:
		return b.callRuntime("FormatSlice", b.length(x), b.op(ir.OpCap, ir.TInt, x), b.op(ir.OpAddr, ir.TOpaque, x))[0]
	case formatters[kind] != "":
		return b.callRuntime(formatters[kind], x)[0]
	}
	b.t.unsupported(b.pkg, "print and println cannot write a "+b.t.k.TypeString(b.typeOf(x)), "print its parts one by one")
	return b.text("")
}
