package verify

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/rules"
)

// Version is part of the key of any cache of verdicts. Raise it when a check is added or tightened.
const Version = 1

// maxViolations bounds the errors reported for one kernel.
const maxViolations = 100

// Package decodes and verifies a package file, and applies access rules to it. An error is a diag.List.
func Package(data []byte, set *rules.Set) (*ir.Kernel, *ir.Manifest, error) {
	f, err := File(context.Background(), bytes.Clone(data), set)
	if err != nil {
		return nil, nil, err
	}
	return f.Kernel, f.Manifest, nil
}

// File is [Package], but gives up with the error of ctx once that ends. The file's manifest is the derived one.
// It keeps data, which must never change.
func File(ctx context.Context, data []byte, set *rules.Set) (*ir.File, error) {
	f, err := ir.DecodeFile(ctx, data)
	if format, ok := errors.AsType[*ir.FormatError](err); ok {
		return nil, diag.List{FormatError(format)}
	} else if err != nil {
		return nil, err
	}
	v := &verifier{k: f.Kernel, ctx: ctx}
	if v.kernel() {
		derived := ir.DeriveManifest(f.Kernel)
		v.manifest(f.Manifest, derived)
		f.Manifest = derived
		v.access(set, nil)
	}
	switch {
	case v.canceled():
		return nil, ctx.Err()
	case len(v.errs) > 0:
		return nil, v.errs
	}
	return f, nil
}

// Access is for the compiler. It verifies a kernel and applies access rules, as
// Package would, but applies them to the sound functions of an ill-formed kernel too.
// describe, if not nil, adds to the message about a package's violation. An error is a diag.List.
func Access(k *ir.Kernel, set *rules.Set, describe func(ir.PkgID) string) error {
	v := &verifier{k: k}
	v.kernel()
	if v.unsound != nil {
		v.access(set, describe)
	}
	return v.errs.Err()
}

// Kernel verifies a kernel, but applies no access rules. An error is a diag.List.
func Kernel(k *ir.Kernel) error {
	v := &verifier{k: k}
	v.kernel()
	return v.errs.Err()
}

// Optimized is Kernel for the optimizer's output, which may have grown past the
// limits on a package, and in which an extern may have lost its last call.
func Optimized(k *ir.Kernel) error {
	v := &verifier{k: k, optimized: true}
	v.kernel()
	return v.errs.Err()
}

const (
	remedyRebuild = "build the package again with cordon build"
	remedySmaller = "make the plugin smaller, or split it into several"
)

// FormatError gives a file that cannot be read its code and its remedy.
func FormatError(err *ir.FormatError) *diag.Error {
	e := &diag.Error{Code: diag.PackageFormat, Message: err.Error(), Remedy: "copy the file again, or " + remedyRebuild}
	switch err.Problem {
	case ir.Foreign:
		e.Remedy = "make one from Go source with cordon build"
	case ir.Newer:
		e.Code, e.Remedy = diag.PackageVersion, "upgrade Cordon, or build the package with this version"
	case ir.TooLarge:
		e.Code, e.Remedy = diag.PackageSize, remedySmaller
	}
	return e
}

// A check identifies one rule, as subject.aspect. Each is written at exactly
// one place, as a call's first argument; the tests find them all there, and
// demand a hand-written kernel that breaks each.
type check string

type verifier struct {
	k         *ir.Kernel
	ctx       context.Context // nil if nothing can cancel the work
	errs      diag.List
	broken    []check // parallel to errs
	place     place
	optimized bool
	// unsound holds the entries that break a rule. It is nil until the tables have passed.
	unsound map[place]bool

	typeFacts
	implemented  map[[2]ir.TypeID]missing
	methodChecks int
	crossed      []bool // types already held to the rules of the boundary

	// What the code and the static data use.
	boxed, invoked, called []bool // by type, selector and extern
}

// canceled reports whether the checks may stop short. It stays true, and then what they found means nothing.
func (v *verifier) canceled() bool { return v.ctx != nil && v.ctx.Err() != nil }

// kernel runs the checks in stages, each of which relies on those before it.
func (v *verifier) kernel() bool {
	for _, stage := range []func(){v.limits, v.tables, v.containment, v.meaning} {
		stage()
		if len(v.errs) > 0 || v.canceled() {
			return false
		}
	}
	return true
}

// meaning checks a kernel whose tables are safe to follow.
func (v *verifier) meaning() {
	k := v.k
	v.unsound = map[place]bool{}
	v.boxed = make([]bool, len(k.Types))
	v.crossed = make([]bool, len(k.Types))
	v.invoked = make([]bool, len(k.Selectors))
	v.called = make([]bool, len(k.Externs))
	v.implemented = map[[2]ir.TypeID]missing{}
	v.classify()
	v.mapKeys()
	v.globals()
	c := &body{verifier: v}
	for id := range k.Funcs {
		if v.canceled() {
			return
		}
		c.function(ir.FuncID(id))
	}
	v.methods()
	v.externs()
	v.exports()
}

// A place is the entry that the verifier is looking at.
type place struct {
	table string // empty for the kernel as a whole
	index int
	instr *ir.Instr
	pc    int
}

const (
	inPackage  = "package"
	inFile     = "file"
	inType     = "type"
	inSelector = "selector"
	inGlobal   = "global"
	inExtern   = "extern"
	inFunc     = "function"
	inExport   = "export"
)

func (v *verifier) at(table string, index int) { v.place = place{table: table, index: index} }

func (v *verifier) full() bool { return len(v.errs) > maxViolations }

// fail reports that the current place breaks a rule. It spells each ir.TypeID among args.
func (v *verifier) fail(id check, format string, args ...any) {
	v.report(id, diag.VerifyIR, remedyRebuild, format, args...)
}

// within reports whether n is within a limit, and fails if not.
func (v *verifier) within(id check, n, limit int, what string) bool {
	ok := n <= limit || v.optimized
	if !ok {
		v.report(id, diag.PackageSize, remedySmaller, "more than %d %s", limit, what)
	}
	return ok
}

// exists reports whether index is in a table of n entries, and fails if not.
func (v *verifier) exists(id check, what string, index uint64, n int) bool {
	if index >= uint64(n) {
		v.fail(id, "%v #%d does not exist", what, index)
	}
	return index < uint64(n)
}

func (v *verifier) report(id check, code diag.Code, remedy, format string, args ...any) {
	if v.unsound != nil {
		v.unsound[place{table: v.place.table, index: v.place.index}] = true
	}
	if v.full() {
		return
	}
	v.broken = append(v.broken, id)
	if len(v.errs) == maxViolations {
		v.errs = append(v.errs, diag.Errorf(code, "too many violations: only the first %d are listed", maxViolations))
		return
	}
	for i, arg := range args {
		switch arg := arg.(type) {
		case ir.TypeID:
			args[i] = v.spell(arg)
		case string:
			args[i] = clip(arg)
		}
	}
	subject, pos := v.describe()
	v.errs = append(v.errs, &diag.Error{Code: code, Pos: pos, Message: subject + fmt.Sprintf(format, args...), Remedy: remedy})
}

// clip shortens a plugin's text for a message.
func clip(s string) string { return diag.Clip(s, 300) }

// spell names a type. Until the tables have passed, it cannot follow their indices.
func (v *verifier) spell(id ir.TypeID) string {
	switch k := v.k; {
	case uint64(id) >= uint64(len(k.Types)):
	case v.depth != nil || id < ir.FirstType && !k.Types[id].Named() && k.Types[id].Kind.IsBasic():
		return clip(k.TypeString(id))
	case k.Types[id].Named():
		return v.qualified(k.Types[id].Pkg, k.Types[id].Name)
	}
	return fmt.Sprintf("#%d", id)
}

func (v *verifier) qualified(pkg ir.PkgID, name string) string {
	if pkg == ir.NoPkg || uint64(pkg) >= uint64(len(v.k.Packages)) {
		return clip(name)
	}
	return clip(v.k.Packages[pkg].Name) + "." + clip(name)
}

func (v *verifier) funcName(id uint64) string {
	return v.qualified(v.k.Funcs[id].Pkg, v.k.Funcs[id].Name)
}

// describe returns the beginning of a message about the current place, and its source line.
func (v *verifier) describe() (subject, pos string) {
	k, p := v.k, v.place
	name := fmt.Sprintf("#%d", p.index)
	switch p.table {
	case "":
		return "", ""
	case inType:
		name = v.spell(ir.TypeID(p.index))
	case inSelector:
		name = clip(k.Selectors[p.index].Name)
	case inGlobal:
		if g := &k.Globals[p.index]; g.Name != "" {
			name = v.qualified(g.Pkg, g.Name)
		}
	case inExtern:
		name = clip(k.Externs[p.index].ID)
	case inExport:
		name = clip(k.Exports[p.index].Name)
	case inFunc:
		name, pos = v.funcName(uint64(p.index)), v.position(k.Funcs[p.index].Pos)
		if p.instr != nil {
			name += fmt.Sprintf(", instruction %d (%v)", p.pc, p.instr.Op)
			if own := v.position(p.instr.Pos); own != "" {
				pos = own
			}
		}
	}
	return p.table + " " + name + ": ", pos
}

func (v *verifier) position(pos ir.Pos) string {
	if pos.File == 0 || uint64(pos.File) >= uint64(len(v.k.Files)) {
		return ""
	}
	return fmt.Sprintf("%s:%d", clip(v.k.Files[pos.File]), pos.Line)
}
