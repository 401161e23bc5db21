package verify

import "github.com/cordon/cordon/internal/ir"

// limits holds a kernel to the limits on its size. It follows no index.
func (v *verifier) limits() {
	k := v.k
	v.within("limit.packages", len(k.Packages), ir.MaxPackages, "packages")
	v.within("limit.files", len(k.Files), ir.MaxFiles, "files")
	v.within("limit.strings", len(k.Strings), ir.MaxStrings, "strings")
	v.within("limit.types", len(k.Types), ir.MaxTypes, "types")
	v.within("limit.selectors", len(k.Selectors), ir.MaxSelectors, "selectors")
	v.within("limit.globals", len(k.Globals), ir.MaxGlobals, "globals")
	v.within("limit.externs", len(k.Externs), ir.MaxExterns, "externs")
	v.within("limit.exports", len(k.Exports), ir.MaxExports, "exports")
	v.within("limit.funcs", len(k.Funcs), ir.MaxFuncs, "functions")

	var s size
	s.tables(k)
	for i := range k.Globals {
		v.at(inGlobal, i)
		v.within("limit.datadepth", s.data(&k.Globals[i].Init, 1), ir.MaxDataDepth, "levels of static data")
	}
	for i := range k.Funcs {
		v.at(inFunc, i)
		v.within("limit.function", len(k.Funcs[i].Code), ir.MaxFuncInstrs, "instructions in one function")
		s.function(&k.Funcs[i])
	}
	v.at("", 0)
	v.within("limit.text", s.text, ir.MaxText, "bytes of names and strings")
	v.within("limit.members", s.members, ir.MaxMembers, "fields, parameters, results and methods")
	v.within("limit.data", s.values, ir.MaxData, "static values")
	v.within("limit.instrs", s.instrs, ir.MaxInstrs, "instructions")
	v.within("limit.regs", s.regs, ir.MaxRegs, "registers")
	v.within("limit.operands", s.operands, ir.MaxOperands, "operands, results and switch targets")
}

// A size totals the parts of a kernel. The totals that a file can inflate stop
// just past their limits, so that they cannot overflow.
type size struct {
	text, members, values, instrs, regs, operands int
}

// words counts every use of a string. A file stores it once, but whatever
// reads the kernel may hash or copy it each time.
func (s *size) words(words ...string) {
	for _, w := range words {
		s.text = min(s.text+len(w), ir.MaxText+1)
	}
}

func (s *size) tables(k *ir.Kernel) {
	s.words(k.Name)
	s.words(k.Files...)
	s.words(k.Strings...)
	for _, p := range k.Packages {
		s.words(p.Path, p.Name)
	}
	for i := range k.Types {
		t := &k.Types[i]
		s.words(t.Name)
		s.members += len(t.Fields) + len(t.Params) + len(t.Results) + len(t.Requires) + len(t.Methods)
		for _, f := range t.Fields {
			s.words(f.Name, f.Tag)
		}
	}
	for _, sel := range k.Selectors {
		s.words(sel.Name)
	}
	for i := range k.Globals {
		s.words(k.Globals[i].Name)
	}
	for _, e := range k.Externs {
		s.words(e.ID, e.Capability)
	}
	for _, e := range k.Exports {
		s.words(e.Extension, e.Receiver, e.Name, string(e.Role), e.Event, e.Capability, e.Binding)
	}
}

// data counts a value at some depth, and returns the greatest depth in it. It
// gives up past either limit, since values in memory can share their parts.
func (s *size) data(d *ir.Data, depth int) int {
	s.values++
	s.words(d.Text)
	deepest := depth
	for i := 0; i < len(d.Elems) && deepest <= ir.MaxDataDepth && s.values <= ir.MaxData; i++ {
		deepest = max(deepest, s.data(&d.Elems[i], depth+1))
	}
	return deepest
}

func (s *size) function(f *ir.Func) {
	s.words(f.Name)
	s.members += len(f.TypeArgs)
	s.instrs += len(f.Code)
	s.regs += len(f.Regs)
	for i := range f.Code {
		in := &f.Code[i]
		n := len(in.Args) + len(in.Defs)
		if in.Op == ir.OpSwitch {
			n += int(min(in.Aux, ir.MaxNesting))
		}
		s.operands = min(s.operands+n, ir.MaxOperands+1)
	}
}
