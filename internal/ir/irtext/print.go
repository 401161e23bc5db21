package irtext

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/cordon/cordon/internal/ir"
)

// Print returns a kernel's text, which has only printable characters. Parsing
// it gives the same kernel, but for the numbers of registers, files and strings.
//
// An ill-formed kernel is printed too, as far as the syntax can express it.
func Print(k *ir.Kernel) string {
	p := &printer{k: k, taken: map[string]int{}, interned: map[string]uint64{}}
	p.printf("kernel %q\n", k.Name)
	p.packages()
	p.nameEntries()
	p.types()
	for _, section := range []func(){p.methods, p.globals, p.externs, p.exports} {
		p.gap = true
		section()
	}
	for id := range k.Funcs {
		p.gap = true
		p.function(uint64(id))
	}
	return p.out.String()
}

type printer struct {
	k   *ir.Kernel
	out strings.Builder
	gap bool // a blank line is due

	taken    map[string]int    // how often each name was asked for
	interned map[string]uint64 // the first unnamed type or selector with each key

	// How to refer to each entry. Where one is empty, its number serves.
	pkgNames, typeNames, selectorSpecs, selectorNames, globalNames, externNames, funcNames []string
}

// longestInline bounds a name or a type where it is referred to, since one may
// be used many times, and a type's spelling can be exponential.
const longestInline = 160

func (p *printer) printf(format string, args ...any) {
	if p.gap {
		p.out.WriteByte('\n')
		p.gap = false
	}
	fmt.Fprintf(&p.out, format, args...)
}

func ref(names []string, i uint64) string {
	if name := entry(names, i); name != "" && len(name) <= longestInline {
		return name
	}
	return "#" + strconv.FormatUint(i, 10)
}

func (p *printer) typ(id ir.TypeID) string { return ref(p.typeNames, uint64(id)) }
func (p *printer) fn(id ir.FuncID) string  { return ref(p.funcNames, uint64(uint32(id))) }

// unique makes a name differ from the earlier ones in its table.
func (p *printer) unique(table, name string) string {
	p.taken[table+name]++
	if n := p.taken[table+name]; n > 1 {
		return name + "~" + strconv.Itoa(n)
	}
	return name
}

var plainAlias = regexp.MustCompile(`^\pL[\pL\p{Nd}_]{0,40}$`)

func (p *printer) packages() {
	p.gap = true
	p.pkgNames = []string{"_"}
	for id := 1; id < len(p.k.Packages); id++ {
		pkg := p.k.Packages[id]
		alias := pkg.Name
		if !plainAlias.MatchString(alias) {
			alias = "pkg"
		}
		alias = strings.Replace(p.unique("package ", alias), "~", "$", 1)
		p.pkgNames = append(p.pkgNames, alias)
		p.printf("package %s %q", alias, pkg.Path)
		if alias != pkg.Name {
			p.printf(" name %q", pkg.Name)
		}
		if pkg.Library {
			p.printf(" library")
		}
		if pkg.Support {
			p.printf(" support")
		}
		p.printf("\n")
	}
}

func (p *printer) qualified(pkg ir.PkgID, name string) string {
	return ref(p.pkgNames, uint64(pkg)) + "." + quote(name)
}

var plainMember = regexp.MustCompile(`^\p{Lu}[\pL\p{Nd}_]*$`)

func (p *printer) member(pkg ir.PkgID, name string) string {
	if pkg == ir.NoPkg && plainMember.MatchString(name) {
		return name
	}
	return p.qualified(pkg, name)
}

func (p *printer) nameEntries() {
	k := p.k
	p.typeNames = make([]string, max(len(k.Types), int(ir.FirstType)))
	for id := ir.TBool; int(id) < len(p.typeNames); id++ {
		switch t := entry(k.Types, uint64(id)); {
		case id < ir.FirstType:
			p.typeNames[id] = basicName(id)
		case t.Pkg == ir.NoPkg && t.Name == "error":
			p.typeNames[id] = p.unique("type ", t.Name)
		case t.Named():
			p.typeNames[id] = p.unique("type ", p.qualified(t.Pkg, t.Name))
		}
	}
	for _, g := range k.Globals {
		p.globalNames = append(p.globalNames, p.unique("global ", p.qualified(g.Pkg, g.Name)))
	}
	for _, e := range k.Externs {
		p.externNames = append(p.externNames, p.unique("extern ", quote(e.ID)))
	}
	for i := range k.Funcs {
		p.funcNames = append(p.funcNames, p.unique("func ", p.qualified(k.Funcs[i].Pkg, k.Funcs[i].Name)))
	}
	for _, s := range k.Selectors {
		p.taken["selector "+p.member(s.Pkg, s.Name)]++
	}
	p.selectorSpecs = make([]string, len(k.Selectors))
	for _, s := range k.Selectors {
		name := p.member(s.Pkg, s.Name)
		if p.taken["selector "+name] > 1 {
			name = ""
		}
		p.selectorNames = append(p.selectorNames, name)
	}
}

// first reports whether entry id is the one that spelling out its key would mean.
func (p *printer) first(key string, id uint64) bool {
	if _, ok := p.interned[key]; !ok {
		p.interned[key] = id
	}
	return p.interned[key] == id
}

// types prints the table in order, each selector after its signature, so that
// whatever a line spells out has been declared above it.
func (p *printer) types() {
	k := p.k
	bySig := map[ir.TypeID][]uint64{}
	for id, s := range k.Selectors {
		bySig[s.Sig] = append(bySig[s.Sig], uint64(id))
	}
	p.gap = true
	underlying := map[ir.TypeID]string{} // spellings too long for every use, but right for one declaration
	for id := ir.FirstType; int(id) < len(k.Types); id++ {
		t := &k.Types[id]
		if t.Named() {
			continue
		}
		text := p.structure(t)
		p.printf("type #%d = %s\n", id, text)
		if p.first(typeKey(t), uint64(id)) {
			p.typeNames[id], underlying[id] = text, text
		}
		for _, sel := range bySig[id] {
			p.selector(sel)
		}
		delete(bySig, id)
	}
	for id, s := range k.Selectors {
		if bySig[s.Sig] != nil {
			p.selector(uint64(id))
		}
	}
	p.gap = true
	for id := ir.FirstType; int(id) < len(k.Types); id++ {
		if t := &k.Types[id]; t.Named() {
			text, ok := underlying[t.Underlying]
			delete(underlying, t.Underlying)
			if !ok {
				text = p.typ(t.Underlying)
			}
			p.printf("type #%d %s %s\n", id, p.typeNames[id], text)
		}
	}
}

func (p *printer) selector(id uint64) {
	s := p.k.Selectors[id]
	sig, inline := strings.CutPrefix(p.typ(s.Sig), "func(")
	if inline {
		sig = "(" + sig
	} else {
		sig = ": " + sig
	}
	spec := p.member(s.Pkg, s.Name) + sig
	p.printf("selector #%d %s\n", id, spec)
	if p.first(selectorKey(s), id) {
		p.selectorSpecs[id] = spec
	}
}

func join[T any](list []T, separator string, spell func(T) string) string {
	parts := make([]string, len(list))
	for i, item := range list {
		parts[i] = spell(item)
	}
	return strings.Join(parts, separator)
}

func braces(keyword, inside string) string {
	if inside == "" {
		return keyword + "{}"
	}
	return keyword + "{ " + inside + " }"
}

func (p *printer) structure(t *ir.Type) string {
	var rep string
	if t.Rep != ir.NoType {
		rep = "(" + p.typ(t.Rep) + ")"
	}
	switch t.Kind {
	case ir.Array:
		return fmt.Sprintf("[%d]%s", t.Len, p.typ(t.Elem))
	case ir.Slice:
		return "[]" + p.typ(t.Elem)
	case ir.Pointer:
		return "*" + p.typ(t.Elem)
	case ir.Map:
		return "map" + rep + "[" + p.typ(t.Key) + "]" + p.typ(t.Elem)
	case ir.Chan:
		return entry([]string{"chan", "<-chan", "chan<-", "chan"}, uint64(t.Dir)) + rep + " " + p.typ(t.Elem)
	case ir.Signature:
		return "func" + p.signature(t, func(int) string { return "" })
	case ir.Struct:
		return braces("struct", join(t.Fields, "; ", p.field))
	case ir.Interface:
		if len(t.Requires) == 0 {
			return "any"
		}
		return braces("interface", join(t.Requires, "; ", func(s ir.SelectorID) string { return ref(p.selectorSpecs, uint64(s)) }))
	}
	return t.Kind.String()
}

func (p *printer) field(f ir.Field) string {
	text := p.member(f.Pkg, f.Name) + " " + p.typ(f.Type)
	if f.Embedded {
		text = "embed " + text
	}
	if f.Tag != "" {
		text += " " + strconv.Quote(f.Tag)
	}
	return text
}

// signature spells parameters, each after a prefix, and results.
func (p *printer) signature(t *ir.Type, prefix func(int) string) string {
	params := make([]string, len(t.Params))
	for i, id := range t.Params {
		text := p.typ(id)
		if t.Variadic && i == len(params)-1 {
			if elem, ok := strings.CutPrefix(text, "[]"); ok {
				text = "..." + elem
			} else {
				text += " ..." // a slice that goes by a name or a number
			}
		}
		params[i] = prefix(i) + text
	}
	text := "(" + strings.Join(params, ", ") + ")"
	switch results := join(t.Results, ", ", p.typ); len(t.Results) {
	case 0:
		return text
	case 1:
		return text + " " + results
	default:
		return text + " (" + results + ")"
	}
}

func (p *printer) methods() {
	for id := range p.k.Types {
		for _, m := range p.k.Types[id].Methods {
			p.printf("method (%s) %s", p.typ(ir.TypeID(id)), ref(p.selectorSpecs, uint64(m.Selector)))
			if m.Func != ir.NoFunc {
				p.printf(" = %s", p.fn(m.Func))
			}
			p.printf("\n")
		}
	}
}

func (p *printer) globals() {
	for id, g := range p.k.Globals {
		p.printf("global %s %s", p.globalNames[id], p.typ(g.Type))
		if g.Init.Form != ir.FormZero {
			p.printf(" = ")
			p.data(g.Init, g.Type)
		}
		p.printf("%s\n", (&listing{printer: p}).position(g.Pos))
	}
}

func (p *printer) data(d ir.Data, id ir.TypeID) {
	t := under(p.k, id)
	switch d.Form {
	case ir.FormBits:
		p.printf("%s", constant(d.Bits, t.Kind))
	case ir.FormText:
		p.printf("%q", d.Text)
	case ir.FormElems:
		p.printf("{")
		for i, elem := range d.Elems {
			if i > 0 {
				p.printf(", ")
			}
			p.data(elem, partType(&t, i))
		}
		p.printf("}")
	case ir.FormAddr:
		p.printf("&%s", ref(p.globalNames, d.Bits))
	case ir.FormSlice:
		p.printf("slice %s", ref(p.globalNames, d.Bits))
	case ir.FormFunc:
		p.printf("func %s", ref(p.funcNames, d.Bits))
	case ir.FormBox:
		p.printf("box %s: ", p.typ(ir.TypeID(d.Bits)))
		p.data(entry(d.Elems, 0), ir.TypeID(d.Bits))
	default:
		p.printf("zero")
	}
}

// constant spells bits as a value of a kind, or in hexadecimal if they are not a finite one.
func constant(bits uint64, kind ir.Kind) string {
	f := math.Float64frombits(bits)
	if kind == ir.Float32 {
		f = float64(math.Float32frombits(uint32(bits)))
	}
	switch {
	case kind == ir.Bool && bits <= 1:
		return strconv.FormatBool(bits == 1)
	case kind.IsSigned():
		return strconv.FormatInt(int64(bits), 10)
	case kind.IsInteger():
		return strconv.FormatUint(bits, 10)
	case kind.IsFloat() && !math.IsNaN(f) && !math.IsInf(f, 0) && bits>>kind.Bits() == 0:
		return strconv.FormatFloat(f, 'g', -1, kind.Bits())
	}
	return fmt.Sprintf("%#x", bits)
}

func (p *printer) externs() {
	for id, e := range p.k.Externs {
		p.printf("extern %s %s, version %d.%d", p.externNames[id], p.typ(e.Sig), e.Major, e.Minor)
		if e.Capability != "" {
			p.printf(", capability %s", quote(e.Capability))
		}
		if e.Effects&ir.AllEffects != 0 {
			p.printf(", effects %v", e.Effects)
		}
		if e.Async {
			p.printf(", async")
		}
		p.printf("\n")
	}
}

func (p *printer) exports() {
	for _, e := range p.k.Exports {
		p.printf("export %s", quote(e.Name))
		if e.Extension != "" || e.Receiver != "" {
			p.printf(" of %s on %s", quote(e.Extension), quote(e.Receiver))
		}
		p.printf(" = %s", p.fn(e.Func))
		for _, part := range [][2]string{{"role", string(e.Role)}, {"event", e.Event}, {"capability", e.Capability}, {"when", e.When}} {
			if part[1] != "" {
				p.printf(", %s %s", part[0], quote(part[1]))
			}
		}
		if e.Priority != 0 {
			p.printf(", priority %d", e.Priority)
		}
		if e.Binding != "" || e.Major != 0 || e.Minor != 0 {
			p.printf(", binding %s %d %d", quote(e.Binding), e.Major, e.Minor)
		}
		p.printf("\n")
	}
	if p.k.Init != ir.NoFunc {
		p.printf("init %s\n", p.fn(p.k.Init))
	}
}
