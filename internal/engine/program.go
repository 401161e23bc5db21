package engine

import (
	"context"
	"slices"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/backend"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/heap"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/lower"
	"github.com/cordon/cordon/internal/opt"
	"github.com/cordon/cordon/internal/overlay"
	"github.com/cordon/cordon/internal/typetable"
	"github.com/cordon/cordon/internal/verify"
)

// Options change how a kernel is compiled and run, never its results.
type Options struct {
	Backend Backend
	// CollectAlways collects at every allocation, poisons what is freed, and verifies
	// the optimizer's output. It is for tests.
	CollectAlways bool
	// StepAlways instead marks a little at every allocation, and checks the outcome, which tests the write barrier.
	StepAlways bool
	// Skip holds the optimizations to leave out.
	Skip opt.Pass
	// Profile, if not nil, records where the fuel goes.
	Profile *Profile
}

func (o Options) stress() heap.Stress {
	switch {
	case o.CollectAlways:
		return heap.CollectAlways
	case o.StepAlways:
		return heap.StepAlways
	}
	return 0
}

// A Program is a kernel as native code. It is safe for concurrent use.
type Program struct {
	source *opt.Kernel
	k      *ir.Kernel // source.Kernel, without its code once it is lowered
	opts   Options
	layout *layout.Table
	module *abi.Module
	instrs []siteInstr // by abi.SiteID

	shapes  *heap.Shapes
	globals *heap.Shape   // all the roots in static memory
	args    []*heap.Shape // by export
	results []uint32      // by extern, the size of its results
	// goSizes is set if the kernel has instructions for package unsafe.
	goSizes overlay.Sizes
	// spawns says that the kernel can start coroutines.
	spawns bool
	types  *typetable.Static
	// scheduler is the export that has such a role, or -1, and concurrent says that calls overlap.
	scheduler  int
	concurrent bool
	// tellsTime says that the kernel has an extern with the effect Time, and so may set alarms.
	tellsTime bool

	code backend.Code // nil until it is compiled
	// pauses says that its stacks can, so its threads need no goroutines.
	pauses bool
}

// Compile is [Lower] and then [Lowered.Compile], but leaves k as it is.
func Compile(ctx context.Context, k *ir.Kernel, opts Options) (*Program, error) {
	lowered, err := Lower(ctx, k.Fork(), opts)
	if err != nil {
		return nil, err
	}
	return lowered.Compile("")
}

// A Lowered is a program that lacks only its native code. It needs no closing.
type Lowered struct{ p *Program }

// Lower optimizes and lowers a verified kernel, which the caller must not use
// again. It gives up with the error of ctx once that ends.
func Lower(ctx context.Context, k *ir.Kernel, opts Options) (*Lowered, error) {
	passes := opt.All &^ opts.Skip
	source, err := opt.Consume(ctx, k, passes)
	if err != nil {
		return nil, err
	}
	k = &source.Kernel
	if opts.CollectAlways {
		if err := verify.Optimized(k); err != nil {
			return nil, internalError("optimizing", err)
		}
	}
	p := &Program{source: source, k: k, opts: opts, layout: layout.New(k)}
	translate := lower.Lower
	if opts.Profile != nil {
		translate = lower.WithProbes
	}
	if p.module, err = translate(ctx, k, p.layout, passes); err != nil {
		return nil, err
	}
	p.shapes = heap.NewShapes(k, p.layout, p.module.Closures)
	p.globals = p.shapes.Static(p.module.Roots)
	for _, e := range k.Exports {
		p.args = append(p.args, p.shapes.Tuple(k.Under(k.Funcs[e.Func].Sig).Params))
	}
	for _, e := range k.Externs {
		p.results = append(p.results, p.layout.Tuple(k.Under(e.Sig).Results).Size)
	}
	p.types = typetable.NewStatic(k, p.layout, p.module.FirstMade(k))
	p.scheduler = slices.IndexFunc(k.Exports, func(e ir.Export) bool { return e.Role.Schedules() })
	p.concurrent = p.scheduler >= 0 && k.Exports[p.scheduler].Role == ir.RoleConcurrent
	p.tellsTime = slices.ContainsFunc(k.Externs, func(e ir.Extern) bool { return e.Effects&ir.Time != 0 })
	p.spawns = k.Uses(ir.OpSpawn)
	if k.Uses(ir.OpSpan, ir.OpOffset, ir.OpPosition, ir.OpRefAt, ir.OpRefSpan) {
		p.goSizes = overlay.NewSizes(new(p.types.Table()), len(k.Types))
	}
	p.dropCode()
	return &Lowered{p}, nil
}

// Work returns how long Compile will take, in units of about half a microsecond.
func (l *Lowered) Work() int {
	if l.Lazy() {
		return 0
	}
	return l.p.module.Work
}

// Lazy reports whether Compile leaves each function until it is called, and so has no use for a directory.
func (l *Lowered) Lazy() bool { return l.p.opts.Backend.implementation().Lazy() }

// Compile makes the native code. Nothing can interrupt it. It may be tried again only if it fails.
//
// codeDir, if not empty, is where the code is looked for and left. What is
// there is trusted blindly: see package diskcache.
func (l *Lowered) Compile(codeDir string) (*Program, error) {
	p := l.p
	chosen := p.opts.Backend.implementation()
	if err := chosen.Check(); err != nil {
		return nil, err
	}
	p.pauses = chosen.Lazy()
	code, err := chosen.Compile(p.module, codeDir)
	if err != nil {
		return nil, backendError("compiling to native code", err)
	}
	p.code, p.module.Wasm = code, nil
	return p, nil
}

// Layout returns the layout of the kernel's types.
func (p *Program) Layout() *layout.Table { return p.layout }

// Close frees the code. The program's instances must be closed first.
func (p *Program) Close() error { return p.code.Close() }

// Footprint returns about how many bytes of memory the program holds, with its
// native code, beyond the tables of the kernel that it was made from.
func (p *Program) Footprint() int {
	n := p.source.Footprint() + p.layout.Footprint() + p.module.Footprint() + p.code.Footprint() + p.shapes.Footprint()
	n += ir.Bytes(p.instrs) + ir.Bytes(p.args) + ir.Bytes(p.results) + p.globals.Footprint() + p.goSizes.Footprint()
	for _, s := range p.args {
		n += s.Footprint()
	}
	return n
}

// CodeFootprint returns the part of [Program.Footprint] that can grow as the program runs.
func (p *Program) CodeFootprint() int { return p.code.Footprint() }

// internalError reports what should never happen. The cause is an error or a recovered panic.
func internalError(doing string, cause any) *diag.Error {
	e := diag.Errorf(diag.Internal, "%s: %v", doing, cause).Fix("this is a bug in Cordon, please report it")
	e.Cause, _ = cause.(error)
	return e
}
