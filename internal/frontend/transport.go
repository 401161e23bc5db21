package frontend

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/ir"
)

// An http.Client without a Transport uses DefaultTransport, which needs the grant of
// the web binding. So that is linked only if the kernel can have such a Client:
//
//   - some code or static data makes one, and does not set the field there;
//   - or the kernel has no RoundTripper to set it to;
//   - or it names DefaultTransport anyway.
//
// That misses a Transport that is set to a variable that turns out to be nil. The
// request then fails, and says what to write.

const httpPath = "net/http"

func isDefaultTransport(fn *ssa.Function) bool {
	return fn.Name() == "defaultTransport" && fn.Pkg != nil && fn.Pkg.Pkg.Path() == httpPath
}

// awaitTransport declares net/http's defaultTransport, if fn is that. Its body comes last.
func (t *translator) awaitTransport(fn *ssa.Function) (ir.FuncID, bool) {
	if !isDefaultTransport(fn) {
		return ir.NoFunc, false
	}
	t.transport = t.newWrapper(t.pkgID(fn.Pkg.Pkg), fn.Name(), t.funcSignature(fn.Signature))
	return t.transport.id, true
}

// linkTransport links DefaultTransport if what is reached so far needs it, and reports whether that left more to translate.
func (t *translator) linkTransport() bool {
	b := t.transport
	if b == nil {
		return false
	}
	scope := t.prog.Lookup(httpPath).Types.Scope()
	usual := scope.Lookup("DefaultTransport").(*types.Var)
	if _, named := t.globals[usual]; !named && t.hasRoundTripper(usual.Type()) && !t.hasBareClient(scope.Lookup("Client").Type()) {
		return false
	}
	b.ret(b.load(b.global(t.globalID(usual))))
	b.finish()
	t.transport = nil
	return len(t.queue) > 0
}

func (t *translator) finishTransport() {
	if b := t.transport; b != nil {
		b.ret(b.zero(t.k.Types[t.k.Funcs[b.id].Sig].Results[0]))
		b.finish()
	}
}

// hasRoundTripper reports whether the kernel has one besides that which reports a missing one.
func (t *translator) hasRoundTripper(iface types.Type) bool {
	return slices.ContainsFunc(t.boxed, func(typ boxedType) bool {
		name := ownerOf(t.goTypes[typ.id])
		return t.satisfies(typ.id, t.typeID(iface)) && (name == nil || name.Name() != "noTransport")
	})
}

func (t *translator) hasBareClient(client types.Type) bool {
	for _, g := range t.k.Globals {
		if isBareData(t.goTypes[g.Type], g.Init, client) {
			return true
		}
	}
	for fn := range t.funcs { // the answer does not depend on the order
		for _, block := range fn.Blocks {
			if slices.ContainsFunc(block.Instrs, func(instr ssa.Instruction) bool { return makesBare(instr, client) }) {
				return true
			}
		}
	}
	return false
}

// transportField is the index of Client.Transport.
const transportField = 0

// isBareData reports whether a static value is or holds a Client without a Transport.
func isBareData(typ types.Type, d ir.Data, client types.Type) bool {
	if types.Identical(typ, client) {
		return len(d.Elems) == 0 || d.Elems[transportField].Form == ir.FormZero
	}
	return typ != nil && holds(typ, client)
}

// holds reports whether a value of typ has one of part within it, behind no pointer.
func holds(typ, part types.Type) bool {
	if types.Identical(typ, part) {
		return true
	}
	switch under := typ.Underlying().(type) {
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(under.Fields()), func(f *types.Var) bool { return holds(f.Type(), part) })
	case *types.Array:
		return holds(under.Elem(), part)
	}
	return false
}

// makesBare reports whether instr may make a Client without a Transport.
func makesBare(instr ssa.Instruction, client types.Type) bool {
	switch instr := instr.(type) {
	case *ssa.Alloc:
		return leavesBare(instr, instr.Block(), client)
	case *ssa.MakeSlice:
		return holds(instr.Type().Underlying().(*types.Slice).Elem(), client)
	}
	return slices.ContainsFunc(instr.Operands(nil), func(operand *ssa.Value) bool {
		zero, ok := (*operand).(*ssa.Const)
		return ok && holds(zero.Type(), client)
	})
}

// leavesBare reports whether new memory at addr has a Client whose Transport the block does not set.
func leavesBare(addr ssa.Value, block *ssa.BasicBlock, client types.Type) bool {
	typ := addr.Type().Underlying().(*types.Pointer).Elem()
	if !holds(typ, client) || isSet(addr, block) {
		return false
	}
	fields, ok := typ.Underlying().(*types.Struct)
	if !ok {
		return true
	}
	isClient := types.Identical(typ, client)
	for i := range fields.NumFields() {
		if isClient && i != transportField || !isClient && !holds(fields.Field(i).Type(), client) {
			continue
		}
		sets := func(use ssa.Instruction) bool {
			field, ok := use.(*ssa.FieldAddr)
			return ok && field.Field == i && (isSet(field, block) || !isClient && !leavesBare(field, block, client))
		}
		if !slices.ContainsFunc(*addr.Referrers(), sets) {
			return true
		}
	}
	return false
}

// isSet reports whether a block stores something other than a zero at addr.
func isSet(addr ssa.Value, block *ssa.BasicBlock) bool {
	return slices.ContainsFunc(*addr.Referrers(), func(use ssa.Instruction) bool {
		store, ok := use.(*ssa.Store)
		if !ok || store.Addr != addr || store.Block() != block {
			return false
		}
		_, isZero := store.Val.(*ssa.Const)
		return !isZero
	})
}
