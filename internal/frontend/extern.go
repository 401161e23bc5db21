package frontend

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/frontend/boundary"
	"github.com/cordon/cordon/internal/frontend/load"
	"github.com/cordon/cordon/internal/ir"
)

// externOf reaches the extern that a function declares, if it declares one.
func (t *translator) externOf(fn *ssa.Function) (index uint64, ok bool) {
	obj, _ := fn.Object().(*types.Func)
	if obj == nil || fn.Syntax() == nil {
		return 0, false
	}
	if index, ok := t.externs[obj]; ok {
		return index, true
	}
	desc, ok := t.entry.Externs[obj]
	if !ok && t.isLibrary(obj.Pkg()) {
		for _, d := range t.prog.Directives(obj) {
			if isExternDirective(d) {
				desc, ok = parseExtern(d.Args, t.entry.Scheduler == ir.RoleConcurrent), true
			}
		}
	}
	if !ok {
		return 0, false
	}
	extern := ir.Extern{
		ID: desc.ID, Major: desc.Major, Minor: desc.Minor, Sig: t.funcSignature(fn.Signature),
		Capability: desc.Capability, Effects: desc.Effects, Async: desc.Async,
	}
	// Several functions may declare one extern.
	for index < uint64(len(t.k.Externs)) && t.k.Externs[index] != extern {
		index++
	}
	if index == uint64(len(t.k.Externs)) {
		t.k.Externs = append(t.k.Externs, extern)
	}
	t.externs[obj] = index
	return index, true
}

func isExternDirective(d load.Directive) bool { return d.Name == "extern" }

// parseExtern reads the words of //cordon:extern ID CAPABILITY EFFECT,... [async | concurrent=ID].
// The last names an async binding that takes its place in a kernel whose calls overlap.
// Only Cordon's own library has the directive, so a wrong one is a bug.
func parseExtern(words []string, concurrent bool) boundary.Extern {
	desc := boundary.Extern{ID: words[0], Major: 1, Capability: words[1], Async: len(words) > 3 && words[3] == "async"}
	if desc.Capability == "none" {
		desc.Capability = ""
	}
	if id, ok := strings.CutPrefix(words[len(words)-1], "concurrent="); ok && concurrent {
		desc.ID, desc.Async = id, true
	}
	for name := range strings.SplitSeq(words[2], ",") {
		effect, ok := ir.ParseEffect(name)
		if !ok {
			panic(fmt.Sprintf("the extern %s has the unknown effect %s", desc.ID, name))
		}
		desc.Effects |= effect
	}
	return desc
}

func (b *builder) callExtern(index uint64, args []ir.Reg) []ir.Reg {
	extern := b.t.k.Externs[index]
	sig := b.t.k.Types[extern.Sig]
	args = b.asAll(args, sig.Params)
	if !extern.Async {
		return b.emit(ir.OpExtern, index, sig.Results, args...)
	}
	ticket := b.opAux(ir.OpStart, index, ir.TInt, args...)
	b.callRuntime("AwaitTicket", ticket)
	return b.emit(ir.OpFinish, index, sig.Results, ticket)
}

// intrinsic writes out a call of a function marked //cordon:intrinsic. Most
// are named after the instruction that they stand for.
func (b *builder) intrinsic(name string, sig ir.Type, args []ir.Reg) []ir.Reg {
	args = b.asAll(args, sig.Params)
	switch name {
	case "hash":
		return []ir.Reg{b.hash(args[0], args[1])}
	case "funcinfo":
		return b.call(b.t.funcDescriber(), args...)
	case "codeaddress":
		return b.call(b.t.funcAsker(), args...)
	case "godebug":
		return []ir.Reg{b.text(strings.Join(b.t.prog.Godebug, ","))}
	case "panicnil":
		return []ir.Reg{b.bool(slices.Contains(b.t.prog.Godebug, "panicnil=1"))}
	case "refto":
		return []ir.Reg{b.refTo(args[0])}
	case "next":
		return b.asAll(b.callRep(args[0], "Next", args[1]), sig.Results)
	case "sendcase":
		return b.callRep(args[0], "SendCase", args[1:]...)
	case "recvcase":
		k := b.callRep(args[0], "RecvCase", args[1])[0]
		value := b.t.k.Under(b.under(k).Elem).Fields[0].Type
		return b.asAll(b.emit(ir.OpFieldAddr, 0, []ir.TypeID{b.t.pointerTo(value)}, k), sig.Results)
	case "try":
		returned := b.op(ir.OpVar, ir.TBool)
		b.open(ir.OpGuard)
		b.do(ir.OpCallValue, args[0])
		b.set(returned, b.bool(true))
		b.end()
		return []ir.Reg{b.get(returned)}
	}
	if name, ok := strings.CutPrefix(name, "routine."); ok {
		if r, ok := ir.RoutineNamed(name); ok {
			return b.emit(ir.OpRoutine, uint64(r), sig.Results, args...)
		}
	}
	for op := range ir.NumOps {
		if op.Info().Name != name {
			continue
		}
		b.t.raises = b.t.raises || op == ir.OpRaise
		if op.Is(ir.Ends) {
			// To go/ssa this is a call, which more code follows.
			b.open(ir.OpBlock)
			defer b.end()
		}
		return b.emit(op, 0, sig.Results, args...)
	}
	panic("unknown intrinsic " + name)
}
