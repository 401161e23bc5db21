// Package frontend translates a Go plugin into an [ir.Kernel].
//
// [Compile] loads the source, has the boundary package generate the kernel's
// entry points, and translates the go/ssa form of whatever those reach.
// Reachability is by function, by global, and by pair of a type that is put in
// an interface and a method that is invoked on one.
//
// Maps, channels, defer, go and print become calls into the guest runtime, which
// is translated like any other code. Equality and hashing are derived for each type.
//
// The front end runs on the author's machine, and no host trusts it.
package frontend

import (
	"context"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/frontend/boundary"
	"github.com/cordon/cordon/internal/frontend/load"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/rules"
)

// Compile translates target, a package directory or one Go file. The kernel is
// verified, and obeys the access rules. The warnings name exported functions that are not exports,
// and code that turns to the operating system.
func Compile(ctx context.Context, target string, set *rules.Set, opts ...load.Option) (k *ir.Kernel, warnings diag.List, err error) {
	defer contain(&err, nil)
	prog, err := load.Load(ctx, target, opts...)
	if err != nil {
		return nil, nil, err
	}
	return CompileProgram(ctx, prog, set)
}

// CompileProgram is [Compile] for a program that is already loaded.
func CompileProgram(ctx context.Context, prog *load.Program, set *rules.Set) (k *ir.Kernel, warnings diag.List, err error) {
	defer contain(&err, nil)
	entry, err := boundary.Generate(prog)
	if err != nil {
		return nil, nil, err
	}
	t := newTranslator(prog, entry, set)
	if err := t.compile(ctx, set); err != nil {
		return nil, nil, err
	}
	return t.k, append(entry.Skipped, t.absences()...), nil
}

// contain is deferred, and turns a panic of the compiler's into an error. t may be nil.
func contain(err *error, t *translator) {
	r := recover()
	if r == nil {
		return
	}
	e := diag.Errorf(diag.Internal, "the compiler failed: %v", r).Fix("report this as a bug in Cordon, with the source")
	*err = e
	if t == nil {
		return
	}
	e.Pos = t.where(t.at)
	if len(t.errs) > 0 {
		*err = t.errs // the failure follows from a refusal
	}
}

// compile fills the kernel, and checks it against some access rules.
func (t *translator) compile(ctx context.Context, set *rules.Set) (err error) {
	defer contain(&err, t)
	if err := t.run(ctx); err != nil {
		return err
	}
	return t.check(set)
}

// A translator builds one kernel. Everything is numbered in the order in which
// it is reached, and no map is iterated over, so the result is reproducible.
type translator struct {
	prog  *load.Program
	entry *boundary.Entry
	k     *ir.Kernel

	typeTable
	methodTable
	offerTable
	globalTable
	funcNames

	packages map[string]ir.PkgID
	files    map[string]uint32
	strings  map[string]uint64
	externs  map[*types.Func]uint64
	funcs    map[*ssa.Function]ir.FuncID
	derived  map[derivation]ir.FuncID

	transport *builder // of net/http's defaultTransport, until it is settled

	preparer preparer

	queue  []task
	raises bool // some code starts an unwinding of its own
	// numbered says that pointers must have the numbers that Go's layout gives them.
	numbered bool

	current *ssa.Function // the function being translated, if any
	at      token.Pos     // the source being translated
	blame   site          // the nearest plugin code that leads to it
	errs    diag.List
	refused []ir.FuncID // declared, but without a body
}

// A site is a place in the code of the plugin or of one of its dependencies.
type site struct {
	pkg *load.Package
	pos token.Pos
	// symbol is the library function that the place names, once the walk has entered it.
	symbol string
}

// A task is a piece of reached code that is yet to be translated.
type task struct {
	blame site
	run   func()
}

// newTranslator returns one that lets reflection call what set allows of the library.
func newTranslator(prog *load.Program, entry *boundary.Entry, set *rules.Set) *translator {
	t := &translator{
		prog:  prog,
		entry: entry,
		k: &ir.Kernel{
			Name:     prog.Main.Path,
			Packages: []ir.Package{{}},
			Files:    []string{""},
			Types:    ir.Predeclared(),
			Init:     ir.NoFunc,
		},
		typeTable:   newTypeTable(),
		methodTable: newMethodTable(),
		offerTable:  newOfferTable(set),
		globalTable: newGlobalTable(prog),
		funcNames:   funcNames{aliases: map[ir.FuncID]string{}},
		packages:    map[string]ir.PkgID{},
		files:       map[string]uint32{"": 0},
		strings:     map[string]uint64{},
		externs:     map[*types.Func]uint64{},
		funcs:       map[*ssa.Function]ir.FuncID{},
		derived:     map[derivation]ir.FuncID{},
	}
	t.pkgID(prog.Main.Types)
	return t
}

// run fails only if it is canceled. It goes on past a refusal, so that all are found.
func (t *translator) run(ctx context.Context) error {
	defer t.preparer.start()()
	t.reachRoots()
	if err := t.drain(ctx); err != nil {
		return err
	}
	// Only the runtime can word a panic of the program's own. The engine words faults.
	crash := ir.NoFunc
	if t.raises {
		crash = t.runtimeFunc("Crash")
		if err := t.drain(ctx); err != nil {
			return err
		}
	}
	t.finishTransport()
	t.finishOffers()
	t.finishFuncNames()
	t.finishRoots(crash)
	t.finishMethods()
	t.finishReps()
	t.finishNumbers()
	return nil
}

// later queues work, and remembers which plugin code asked for it.
func (t *translator) later(run func()) { t.queue = append(t.queue, task{t.blame, run}) }

func (t *translator) drain(ctx context.Context) error {
	for len(t.queue) > 0 || t.reflect() || t.linkTransport() || t.reachScheduler() {
		if err := ctx.Err(); err != nil {
			return &diag.Error{Code: diag.CallCanceled, Message: "the build was canceled", Cause: err}
		}
		next := t.queue[0]
		t.queue = t.queue[1:]
		t.blame, t.current = next.blame, nil
		next.run()
	}
	return nil
}

// refuse records why the plugin cannot be built. A cause inside the library is
// reported at the plugin code that leads to it, since only that can be changed.
func (t *translator) refuse(e *diag.Error, inLibrary bool) {
	report := *e
	if inLibrary && t.blame.pkg != nil {
		report.Pos = t.where(t.blame.pos)
		if t.blame.symbol != "" && !strings.Contains(e.Message, t.blame.symbol) {
			report.Message = t.blame.symbol + " cannot run in a kernel: " + e.Message
		}
		report.Message += t.importChain(t.blame.pkg)
	}
	// One reason for a place is enough: a library call can lead to dozens.
	if !slices.ContainsFunc(t.errs, func(old *diag.Error) bool { return old.Pos == report.Pos }) {
		t.errs = append(t.errs, &report)
	}
}

// unsupported refuses the source being translated, which belongs to pkg.
func (t *translator) unsupported(pkg ir.PkgID, what, remedy string) {
	e := diag.Errorf(diag.BuildUnsupported, "%s", what).At(t.where(t.at)).Fix("%s", remedy)
	library := t.k.Packages[pkg].Library
	switch {
	case library:
		e.Message += " (at " + e.Pos + ")"
		e.Remedy = "use another part of the library"
	case t.blame.pkg != nil:
		e.Message += t.importChain(t.blame.pkg)
	}
	t.refuse(e, library)
}

func (t *translator) importChain(pkg *load.Package) string {
	chain := t.prog.Chain(pkg)
	if len(chain) < 2 {
		return ""
	}
	return " (" + strings.Join(chain, " imports ") + ")"
}

func (t *translator) where(pos token.Pos) string {
	if !pos.IsValid() {
		return ""
	}
	return t.prog.Position(pos).String()
}

// pkgID numbers a package. The guest runtime goes by the name of Go's.
func (t *translator) pkgID(pkg *types.Package) ir.PkgID {
	if pkg == nil {
		return ir.NoPkg
	}
	id, ok := t.packages[pkg.Path()]
	if !ok {
		loaded := t.prog.PackageOf(pkg)
		p := ir.Package{Path: pkg.Path(), Name: pkg.Name(), Library: t.isLibrary(pkg), Support: loaded != nil && loaded.Generated}
		if p.Path == load.RuntimePath {
			p.Path, p.Name, p.Support = "runtime", "runtime", true
		}
		id = ir.PkgID(len(t.k.Packages))
		t.packages[pkg.Path()] = id
		t.k.Packages = append(t.k.Packages, p)
	}
	return id
}

func (t *translator) isLibrary(pkg *types.Package) bool {
	if pkg == nil {
		return true
	}
	loaded := t.prog.PackageOf(pkg)
	return loaded == nil || loaded.Library
}

func (t *translator) position(pos token.Pos) ir.Pos {
	if !pos.IsValid() {
		return ir.Pos{}
	}
	p := t.prog.Position(pos)
	file, ok := t.files[p.Filename]
	if !ok {
		file = uint32(len(t.k.Files))
		t.files[p.Filename] = file
		t.k.Files = append(t.k.Files, p.Filename)
	}
	return ir.Pos{File: file, Line: uint32(p.Line)}
}

func (t *translator) stringID(s string) uint64 {
	id, ok := t.strings[s]
	if !ok {
		id = uint64(len(t.k.Strings))
		t.strings[s] = id
		t.k.Strings = append(t.k.Strings, s)
	}
	return id
}
