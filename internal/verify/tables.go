package verify

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/ir"
)

// tables checks every index outside code and static data, and the form of each entry.
func (v *verifier) tables() {
	k := v.k
	if len(k.Packages) == 0 || k.Packages[0] != (ir.Package{}) {
		v.fail("packages.first", "the table of packages does not begin with an empty one")
	}
	if len(k.Files) == 0 || k.Files[0] != "" {
		v.fail("files.first", "the table of files does not begin with an empty one")
	}
	if len(k.Types) < int(ir.FirstType) {
		v.fail("types.short", "the table of types lacks the predeclared ones")
	}
	if k.Init != ir.NoFunc {
		v.hasFunc("init.index", k.Init)
	}
	if len(v.errs) > 0 {
		return
	}
	for i := 1; i < len(k.Packages); i++ {
		v.at(inPackage, i)
		if k.Packages[i].Path == "" || k.Packages[i].Name == "" {
			v.fail("package.name", "it lacks a path or a name")
		}
	}
	for i, name := range k.Files {
		v.at(inFile, i)
		if absolute(name) {
			v.fail("file.absolute", "%q is an absolute path", name)
		}
	}
	predeclared := ir.Predeclared()
	for i := range k.Types {
		v.at(inType, i)
		v.typeEntry(ir.TypeID(i), predeclared)
	}
	for i, sel := range k.Selectors {
		v.at(inSelector, i)
		v.hasPackage("selector.package", sel.Pkg)
		v.hasSignature("selector.signature", sel.Sig)
		if sel.Name == "" || exported(sel.Name) && sel.Pkg != ir.NoPkg {
			v.fail("selector.name", "it has no name, or an exported name with a package")
		}
	}
	for i := range k.Globals {
		v.at(inGlobal, i)
		v.hasPackage("global.package", k.Globals[i].Pkg)
		v.exists("global.file", "file", uint64(k.Globals[i].Pos.File), len(k.Files))
		v.hasType("global.type", k.Globals[i].Type)
	}
	for i, e := range k.Externs {
		v.at(inExtern, i)
		v.hasSignature("extern.signature", e.Sig)
	}
	for i, e := range k.Exports {
		v.at(inExport, i)
		v.hasFunc("export.index", e.Func)
	}
	for i := range k.Funcs {
		v.at(inFunc, i)
		v.funcEntry(&k.Funcs[i])
	}
}

// absolute reports whether a path is absolute on any system.
func absolute(path string) bool {
	if len(path) > 2 && path[1] == ':' {
		path = path[2:]
	}
	return strings.HasPrefix(path, "/") || strings.HasPrefix(path, `\`)
}

func exported(name string) bool {
	r, _ := utf8.DecodeRuneInString(name)
	return unicode.IsUpper(r)
}

func (v *verifier) hasPackage(id check, pkg ir.PkgID) bool {
	return v.exists(id, "package", uint64(pkg), len(v.k.Packages))
}

func (v *verifier) hasFunc(id check, f ir.FuncID) bool {
	return v.exists(id, "function", uint64(uint32(f)), len(v.k.Funcs))
}

func (v *verifier) isType(t ir.TypeID) bool {
	return t != ir.NoType && uint64(t) < uint64(len(v.k.Types))
}

func (v *verifier) hasType(id check, t ir.TypeID) bool {
	if !v.isType(t) {
		v.fail(id, "type #%d does not exist", uint32(t))
	}
	return v.isType(t)
}

func (v *verifier) hasSignature(id check, t ir.TypeID) bool {
	ok := v.isType(t) && v.k.Kind(t) == ir.Signature && !v.k.Types[t].Named()
	if !ok {
		v.fail(id, "its signature, %v, is not an unnamed function type", t)
	}
	return ok
}

func (v *verifier) funcEntry(f *ir.Func) {
	v.hasPackage("func.package", f.Pkg)
	v.exists("func.file", "file", uint64(f.Pos.File), len(v.k.Files))
	for _, t := range f.Regs {
		v.hasType("func.register", t)
	}
	for _, t := range f.TypeArgs {
		v.hasType("func.typearg", t)
	}
	if !v.hasSignature("func.signature", f.Sig) {
		return
	}
	params := v.k.Types[f.Sig].Params
	if f.Captures < 0 || f.Captures > len(f.Regs)-len(params) {
		v.fail("func.inputs", "%d registers cannot hold %d captures and %d parameters", len(f.Regs), f.Captures, len(params))
		return
	}
	for i, want := range params {
		if got := f.Regs[f.Captures+i]; got != want {
			v.fail("func.parameter", "the register of parameter %d is %v, not %v", i+1, got, want)
		}
	}
}

// The parts of an ir.Type, less its kind and methods.
const (
	partName = 1 << iota
	partElem
	partKey
	partLen
	partDir
	partRep
	partFields
	partSignature
	partRequires
)

var partsOfKind = map[ir.Kind]int{
	ir.Array:     partElem | partLen,
	ir.Chan:      partElem | partDir | partRep,
	ir.Signature: partSignature,
	ir.Interface: partRequires,
	ir.Map:       partElem | partKey | partRep,
	ir.Pointer:   partElem,
	ir.Slice:     partElem,
	ir.Struct:    partFields,
}

// parts returns the parts that t sets.
func parts(t *ir.Type) (set int) {
	for i, used := range [...]bool{
		t.Named() || t.Pkg != ir.NoPkg || t.Underlying != ir.NoType,
		t.Elem != ir.NoType, t.Key != ir.NoType, t.Len != 0, t.Dir != 0, t.Rep != ir.NoType,
		len(t.Fields) > 0, len(t.Params)+len(t.Results) > 0 || t.Variadic, len(t.Requires) > 0,
	} {
		if used {
			set |= 1 << i
		}
	}
	return set
}

func (v *verifier) typeEntry(id ir.TypeID, predeclared []ir.Type) {
	t := &v.k.Types[id]
	allowed := partsOfKind[t.Kind]
	switch {
	case id < ir.FirstType:
		if t.Kind != predeclared[id].Kind || t.Named() || id == ir.NoType && len(t.Methods) > 0 {
			v.fail("type.predeclared", "entry %d is not the predeclared type", uint32(id))
			return
		}
	case t.Named():
		allowed = partName
		v.hasPackage("named.package", t.Pkg)
		if v.hasType("named.index", t.Underlying) {
			if u := &v.k.Types[t.Underlying]; u.Named() || u.Kind != t.Kind {
				v.fail("named.underlying", "its underlying type, %v, is named or of another kind", t.Underlying)
			}
		}
	case allowed == 0:
		v.fail("type.kind", "kind %d is unknown, or is only for a predeclared type", uint8(t.Kind))
		return
	default:
		v.structure(id, t, allowed)
	}
	if parts(t)&^allowed != 0 {
		v.fail("type.parts", "it has a part that does not belong to it")
	}
	if t.Kind == ir.Interface && len(t.Methods) > 0 {
		v.fail("method.interface", "an interface cannot have code for methods")
	}
	for i, m := range t.Methods {
		v.exists("method.selector", "selector", uint64(m.Selector), len(v.k.Selectors))
		if m.Func != ir.NoFunc {
			v.hasFunc("method.index", m.Func)
		}
		if i > 0 && m.Selector <= t.Methods[i-1].Selector {
			v.fail("method.order", "its methods are not in increasing order")
		}
	}
}

// refers checks a type that the unnamed type from is made of.
func (v *verifier) refers(id check, from, to ir.TypeID) bool {
	ok := v.isType(to) && (to < from || v.k.Types[to].Named())
	if !ok {
		v.fail(id, "it refers to #%d, which is neither a named type nor an earlier one", uint32(to))
	}
	return ok
}

func (v *verifier) structure(id ir.TypeID, t *ir.Type, allowed int) {
	k := v.k
	if allowed&partElem != 0 {
		v.refers("type.elem", id, t.Elem)
	}
	if allowed&partRep != 0 && t.Rep != ir.NoType {
		if !v.isType(t.Rep) || !k.Types[t.Rep].Named() || k.Kind(t.Rep) != ir.Struct {
			v.fail("type.rep", "its representation, %v, is not a named struct", t.Rep)
		}
	}
	switch t.Kind {
	case ir.Map:
		v.refers("type.key", id, t.Key)
	case ir.Array:
		if t.Len > math.MaxInt64 {
			v.fail("type.length", "its length, %d, does not fit an int", t.Len)
		}
	case ir.Chan:
		if t.Dir < ir.RecvDir || t.Dir > ir.BothDir {
			v.fail("type.direction", "%d is not a channel's direction", t.Dir)
		}
	case ir.Struct:
		v.fields(id, t.Fields)
	case ir.Signature:
		last := ir.NoType
		for _, p := range t.Params {
			last = ir.NoType
			if v.refers("type.param", id, p) {
				last = p
			}
		}
		for _, r := range t.Results {
			v.refers("type.result", id, r)
		}
		if t.Variadic && k.Kind(last) != ir.Slice {
			v.fail("type.variadic", "it is variadic, but does not end in a slice")
		}
	case ir.Interface:
		for i, sel := range t.Requires {
			if v.exists("interface.selector", "selector", uint64(sel), len(k.Selectors)) {
				v.refers("interface.signature", id, k.Selectors[sel].Sig)
			}
			if i > 0 && sel <= t.Requires[i-1] {
				v.fail("interface.order", "its selectors are not in increasing order")
			}
		}
	}
}

func (v *verifier) fields(id ir.TypeID, fields []ir.Field) {
	type name struct {
		pkg  ir.PkgID
		name string
	}
	seen := map[name]bool{}
	for _, f := range fields {
		v.refers("field.type", id, f.Type)
		v.hasPackage("field.package", f.Pkg)
		if f.Name == "" || exported(f.Name) != (f.Pkg == ir.NoPkg) {
			v.fail("field.name", "field %q must have a name, and a package exactly if that is not exported", f.Name)
		}
		if seen[name{f.Pkg, f.Name}] && f.Name != "_" {
			v.fail("field.duplicate", "it has two fields called %v", f.Name)
		}
		seen[name{f.Pkg, f.Name}] = true
	}
}
