package lower

import (
	"context"
	"slices"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/opt"
	"github.com/cordon/cordon/internal/wasm"
)

const (
	i32 = wasm.I32
	i64 = wasm.I64
	f32 = wasm.F32
	f64 = wasm.F64
)

// Limits on what is handed to wazero, whose time grows faster than a function's size.
const (
	maxFuncBytes   = 1 << 20
	maxModuleBytes = 16 << 20
	// Work is counted in the bytes of plain code that take as long: about half a microsecond each.
	maxFuncTangle = 4 << 20
	maxWork       = 40 << 20
	// localPairsPerByte converts the square of a function's locals, all of which may be live at once.
	localPairsPerByte = 64
	// complexityPerByte is how much of wasm.Code.Complexity takes wazero as long as a byte of code.
	complexityPerByte = 32
)

type lowerer struct {
	ctx    context.Context
	k      *ir.Kernel
	layout *layout.Table
	passes opt.Pass
	out    *abi.Module
	mod    wasm.Module

	forms        []*form
	funcs        []funcInfo
	declared     []ir.FuncID
	static       static
	aliasing     aliasing
	helpers      map[helperKey]wasm.Func
	implementers [][]ir.TypeID // by selector, in increasing order
	work         int           // what takes time and is not code, in bytes of code
	probes       *prober       // nil unless there are probes
	nesting      ir.Nesting
	room         room
}

// funcInfo is what callers need to know about a function.
type funcInfo struct {
	index wasm.Func
	// owner maps a pointer or slice to the parameter or allocation that it points into.
	owner []ir.Reg
	// usage gives, for each such owner, the most demanding use of it.
	usage []usage
	// isValue says that it is used as a value, so it takes its closure last.
	isValue bool
	element uint32    // its index in the table, if isValue
	shape   abi.Shape // of its closure, if it has captures
	// observed says that the engine may walk the stack while it is active.
	observed bool
	// checks says that it checks the fuel on entry, and tail is the most that it
	// spends after its last check. They are known once done.
	checks bool
	tail   int
	// unwinds says that it may return with the stack unwinding. It is known once done.
	unwinds       bool
	started, done bool
}

// tooLarge is the panic that abandons a kernel.
type tooLarge struct{ what string }

// canceled is the panic that leaves once the context has ended.
type canceled struct{}

// Lower translates a verified kernel. Of the passes, it applies those that are left to it.
// It gives up with the error of ctx once that ends.
func Lower(ctx context.Context, k *ir.Kernel, types *layout.Table, passes opt.Pass) (*abi.Module, error) {
	return translate(ctx, k, types, passes, false)
}

// WithProbes is [Lower] for a kernel that is to be profiled: see probe.go.
func WithProbes(ctx context.Context, k *ir.Kernel, types *layout.Table, passes opt.Pass) (*abi.Module, error) {
	return translate(ctx, k, types, passes, true)
}

func translate(ctx context.Context, k *ir.Kernel, types *layout.Table, passes opt.Pass, probes bool) (m *abi.Module, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case tooLarge:
			m, err = nil, diag.Errorf(diag.PackageSize, "%s is too large to compile", r.what).Fix("split it into smaller parts")
		case canceled:
			m, err = nil, ctx.Err()
		default:
			panic(r)
		}
	}()
	l := &lowerer{
		ctx: ctx, k: k, layout: types, passes: passes,
		out:     &abi.Module{Sites: make([]abi.Site, abi.FirstSite), Frames: make([]abi.Frame, len(k.Funcs))},
		forms:   make([]*form, len(k.Types)),
		funcs:   make([]funcInfo, len(k.Funcs)),
		helpers: map[helperKey]wasm.Func{},
	}
	for _, imp := range abi.Imports {
		l.mod.Import(abi.ImportModule, imp.Name, l.mod.Sig(imp.Params, imp.Results))
	}
	if probes {
		l.startProbes()
	}
	l.aliasing = findAliasing(k)
	l.indexMethods()
	l.findEscapes()
	l.findObserved()
	l.findValues()
	l.placeStatic()
	l.mod.Export(abi.ExportEnter, l.entry())
	for i := 0; i < len(l.declared); i++ {
		l.lowerCalleesFirst(l.declared[i])
	}
	if probes {
		l.finishProbes()
	}
	l.out.Wasm = l.mod.Encode()
	l.out.Funcs, l.out.Moves, l.out.Work = l.mod.NumFuncs(), l.mod.Moves(), l.mod.Size()+l.work
	l.out.Static, l.out.Sites = tighten(l.out.Static), tighten(l.out.Sites)
	return l.out, nil
}

// tighten copies a list that is kept for long, if growing it has left much room to spare.
func tighten[T any](list []T) []T {
	if cap(list)-len(list) > len(list)/4 {
		return slices.Clone(list)
	}
	return list
}

// findValues puts the functions that are used as values in the table.
func (l *lowerer) findValues() {
	l.k.StaticFuncs(func(id ir.FuncID) { l.funcs[id].isValue = true })
	for i := range l.k.Funcs {
		for _, in := range l.k.Funcs[i].Code {
			if in.Op == ir.OpClosure {
				l.funcs[in.Aux].isValue = true
			}
		}
	}
	for i := range l.k.Funcs {
		fn, info := &l.k.Funcs[i], &l.funcs[i]
		info.isValue = info.isValue || fn.Captures > 0
		if info.isValue {
			info.element = l.mod.Element(l.funcIndex(ir.FuncID(i)))
		}
		if fn.Captures > 0 {
			info.shape = abi.Shape(len(l.k.Types) + len(l.out.Closures))
			l.out.Closures = append(l.out.Closures, closureTuple(fn))
		}
	}
}

// funcIndex declares a function on first use. Only such functions are lowered.
func (l *lowerer) funcIndex(id ir.FuncID) wasm.Func {
	info := &l.funcs[id]
	if info.index == 0 { // that of an import
		info.index = l.mod.Declare(l.mod.Sig(l.signature(l.k.Funcs[id].Sig, info.isValue)))
		l.declared = append(l.declared, id)
		l.checkSize()
	}
	return info.index
}

// closureTuple lists what a closure holds: the function's index in the table, then its captures.
func closureTuple(fn *ir.Func) []ir.TypeID {
	return append([]ir.TypeID{ir.TUint32}, fn.Regs[:fn.Captures]...)
}

// lowerCalleesFirst orders the work so that most calls know whether their callee can unwind.
func (l *lowerer) lowerCalleesFirst(id ir.FuncID) {
	if l.funcs[id].started {
		return
	}
	l.funcs[id].started = true
	code := l.k.Funcs[id].Code
	for i := range code {
		if code[i].Op == ir.OpCall {
			l.lowerCalleesFirst(ir.FuncID(code[i].Aux))
		}
	}
	l.lowerFunc(id)
}

func (l *lowerer) define(f wasm.Func, c *wasm.Code) {
	if c.Tangle() > maxFuncTangle {
		panic(tooLarge{"a function with so many values and branches"})
	}
	l.work += c.Complexity()/complexityPerByte + c.Tangle() + c.NumLocals()*c.NumLocals()/localPairsPerByte
	l.checkSize()
	if l.probes != nil {
		l.probes.checkCost(c)
	}
	l.mod.Define(f, c)
	l.checkSize()
}

func (l *lowerer) checkSize() {
	if l.mod.Size() > maxModuleBytes || l.mod.Size()+l.work > maxWork {
		panic(tooLarge{"the package's code"})
	}
}

func (l *lowerer) checkContext() {
	if l.ctx.Err() != nil {
		panic(canceled{})
	}
}

func (l *lowerer) applies(pass opt.Pass) bool { return l.passes&pass != 0 }

func (l *lowerer) size(t ir.TypeID) uint32 { return l.layout.Of(t).Size }

func (l *lowerer) elem(t ir.TypeID) ir.TypeID { return l.k.Under(t).Elem }

func roundUp(n, unit uint64) uint64 { return (n + unit - 1) / unit * unit }
