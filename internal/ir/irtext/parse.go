package irtext

import (
	"fmt"
	gotoken "go/token"
	"path"
	"strings"

	"github.com/cordon/cordon/internal/ir"
)

// Parse reads a kernel's text. Errors give positions in the file called name,
// and so does the code of a function that states no position of its own.
func Parse(name, text string) (k *ir.Kernel, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case syntaxError:
			k, err = nil, fmt.Errorf("%s:%d: %s", name, r.line, r.message)
		default:
			panic(r)
		}
	}()
	p := &parser{
		k: &ir.Kernel{
			Name: "main", Packages: []ir.Package{{}}, Files: []string{""}, Types: ir.Predeclared(), Init: ir.NoFunc,
		},
		file:     path.Base(strings.ReplaceAll(name, `\`, "/")),
		packages: map[string]ir.PkgID{"_": ir.NoPkg},
		symbols:  map[symbol]uint64{},
		interned: map[string]uint64{},
	}
	p.parse(split(scan(text)))
	return p.k, nil
}

type parser struct {
	line     // the one being read
	k        *ir.Kernel
	file     string
	packages map[string]ir.PkgID
	symbols  map[symbol]uint64
	interned map[string]uint64 // unnamed types, selectors, strings and files, by content
}

// A symbol is a declared name.
type symbol struct {
	table  string
	pkg    ir.PkgID
	name   string
	suffix string // tells apart entries of one name
}

// A decl is a line at the top level, less its keyword.
type decl struct {
	line
	keyword string
	body    []line
	id      uint64
	slot    bool // it gave its own id
	named   bool // a named type
}

func split(lines []line) (decls []*decl) {
	for len(lines) > 0 {
		d := &decl{line: lines[0]}
		lines = lines[1:]
		d.keyword = d.next().text
		if d.keyword == "func" {
			for len(lines) > 0 && lines[0].peek().text != "}" {
				d.body, lines = append(d.body, lines[0]), lines[1:]
			}
			if len(lines) == 0 {
				d.failf("the function has no closing brace")
			}
			lines = lines[1:]
		}
		decls = append(decls, d)
	}
	return decls
}

// A step reads the next part of one sort of declaration.
type step struct {
	keyword string
	read    func(*decl)
}

// parse reads the declarations in passes, so that their order does not matter.
func (p *parser) parse(decls []*decl) {
	var funcs []*function
	known := map[string]bool{}
	for _, pass := range [][]step{
		{{"kernel", func(*decl) { p.k.Name = p.str() }}, {"package", p.pkg}},
		{{"type", p.reserve}, {"selector", p.reserve}},
		{{"type", p.typeName}, {"global", p.globalName}, {"extern", p.externName}, {"func", p.funcName}},
		{{"type", p.unnamedType}, {"selector", p.selectorDecl}},
		{{"type", p.namedType}},
		{{"type", p.namedKind}},
		{
			{"method", p.method}, {"extern", p.extern}, {"export", p.export},
			{"global", func(d *decl) { p.k.Globals[d.id].Type = p.typ() }},
			{"init", func(*decl) { p.k.Init = p.funcRef() }},
			{"func", func(d *decl) { funcs = append(funcs, p.header(d)) }},
		},
		{{"global", p.globalData}, {"func", func(d *decl) { funcs[d.id].code(d.body) }}},
		{{"forge", p.forge}},
	} {
		for _, d := range decls {
			for _, s := range pass {
				known[s.keyword] = true
				if s.keyword == d.keyword {
					p.line = d.line
					s.read(d)
					d.line = p.line
				}
			}
		}
	}
	for _, d := range decls {
		if !known[d.keyword] {
			d.failf("%s is not a declaration", d.keyword)
		}
		d.finish()
	}
}

func (p *parser) pkg(*decl) {
	alias := p.take(tokName, "a package's name")
	if _, ok := p.packages[alias]; ok {
		p.failf("package %s is declared twice", alias)
	}
	pkg := ir.Package{Name: alias, Path: p.str()}
	if p.accept("name") {
		pkg.Name = p.str()
	}
	pkg.Library = p.accept("library")
	pkg.Support = p.accept("support")
	p.packages[alias] = ir.PkgID(len(p.k.Packages))
	p.k.Packages = append(p.k.Packages, pkg)
}

// home returns the package of unqualified names, whose path is the kernel's name.
func (p *parser) home() ir.PkgID {
	for id := 1; id < len(p.k.Packages); id++ {
		if p.k.Packages[id].Path == p.k.Name {
			return ir.PkgID(id)
		}
	}
	p.k.Packages = append(p.k.Packages, ir.Package{Path: p.k.Name, Name: path.Base(p.k.Name)})
	return ir.PkgID(len(p.k.Packages) - 1)
}

// name reads a name that may be qualified. If not, it belongs to the home
// package, except for error and for an exported field or method.
func (p *parser) name(table string) symbol {
	s := symbol{table: table}
	text, suffix := cutSuffix(p.take(tokName, "a name"))
	s.suffix = suffix
	alias, rest, dotted := strings.Cut(text, ".")
	if pkg, ok := p.packages[alias]; ok && dotted {
		s.pkg, s.name = pkg, p.plain(rest)
		return s
	}
	s.name = p.plain(text)
	if (table != "member" || !gotoken.IsExported(s.name)) && (table != "type" || text != "error") {
		s.pkg = p.home()
	}
	return s
}

func cutSuffix(text string) (name, suffix string) {
	if i := strings.LastIndexByte(text, '~'); i > strings.LastIndexByte(text, '\'') {
		return text[:i], text[i:]
	}
	return text, ""
}

func (p *parser) declare(s symbol, id uint64) {
	if _, ok := p.symbols[s]; ok {
		p.failf("%s %s is declared twice", s.table, s.name)
	}
	p.symbols[s] = id
}

// ref reads a reference to a table's entry.
func (p *parser) ref(table string) uint64 {
	if id, ok := p.index(); ok {
		return id
	}
	text := p.peek().text
	s := symbol{table: table}
	if table == "extern" {
		s.name = p.take(tokName, "an extern's id")
	} else {
		s = p.name(table)
	}
	id, ok := p.symbols[s]
	if !ok {
		p.failf("%s %s is not declared", table, text)
	}
	return id
}

func (p *parser) funcRef() ir.FuncID { return ir.FuncID(p.ref("func")) }

// intern returns the entry that has a key, or else the one that add makes.
func (p *parser) intern(key string, add func() int) uint64 {
	id, ok := p.interned[key]
	if !ok {
		id = uint64(add())
		p.interned[key] = id
	}
	return id
}

func push[T any](table *[]T, entry T) int {
	*table = append(*table, entry)
	return len(*table) - 1
}

func (p *parser) globalName(d *decl) {
	var g ir.Global
	d.id = uint64(len(p.k.Globals))
	s := p.name("global")
	p.declare(s, d.id)
	g.Pkg, g.Name = s.pkg, s.name
	push(&p.k.Globals, g)
}

func (p *parser) globalData(d *decl) {
	g := &p.k.Globals[d.id]
	if p.accept("=") {
		g.Init = p.data(g.Type)
	}
	g.Pos = (&function{parser: p}).position()
}

// data reads a static value. Its type matters only for reading numbers.
func (p *parser) data(id ir.TypeID) ir.Data {
	t := under(p.k, id)
	switch next := p.peek(); {
	case next.kind == tokString:
		return ir.Data{Form: ir.FormText, Text: p.str()}
	case p.accept("zero"):
		return ir.Data{}
	case p.accept("&"):
		return ir.Data{Form: ir.FormAddr, Bits: p.ref("global")}
	case p.accept("slice"):
		return ir.Data{Form: ir.FormSlice, Bits: p.ref("global")}
	case p.accept("func"):
		return ir.Data{Form: ir.FormFunc, Bits: p.ref("func")}
	case p.accept("box"):
		held := p.typ()
		p.expect(":")
		return ir.Data{Form: ir.FormBox, Bits: uint64(held), Elems: []ir.Data{p.data(held)}}
	case p.accept("{"):
		d := ir.Data{Form: ir.FormElems}
		p.each(",", "}", func() { d.Elems = append(d.Elems, p.data(partType(&t, len(d.Elems)))) })
		return d
	}
	return ir.Data{Form: ir.FormBits, Bits: p.bits(t.Kind)}
}

func (p *parser) externName(d *decl) {
	text := p.take(tokName, "an extern's id")
	d.id = uint64(len(p.k.Externs))
	p.declare(symbol{table: "extern", name: text}, d.id)
	text, _ = cutSuffix(text)
	push(&p.k.Externs, ir.Extern{ID: p.plain(text), Major: 1})
}

func (p *parser) extern(d *decl) {
	e := &p.k.Externs[d.id]
	e.Sig = p.typ()
	for p.accept(",") {
		switch word := p.word(); word {
		case "version":
			text := p.take(tokNumber, "a version")
			if _, err := fmt.Sscanf(text, "%d.%d", &e.Major, &e.Minor); err != nil {
				p.failf("%s is not major.minor", text)
			}
		case "capability":
			e.Capability = p.word()
		case "effects":
			for more := true; more; more = p.accept("|") {
				name := p.word()
				effect, ok := ir.ParseEffect(name)
				if !ok {
					p.failf("%s is not an effect", name)
				}
				e.Effects |= effect
			}
		case "async":
			e.Async = true
		default:
			p.failf("found %s, and expected version, capability, effects or async", word)
		}
	}
}

func (p *parser) export(*decl) {
	e := ir.Export{Name: p.word()}
	if p.accept("of") {
		e.Extension = p.word()
		p.expect("on")
		e.Receiver = p.word()
	}
	p.expect("=")
	e.Func = p.funcRef()
	for p.accept(",") {
		switch word := p.word(); word {
		case "role":
			e.Role = ir.Role(p.word())
		case "event":
			e.Event = p.word()
		case "capability":
			e.Capability = p.word()
		case "when":
			e.When = p.word()
		case "priority":
			e.Priority = int64(p.integer())
		case "binding":
			e.Binding, e.Major, e.Minor = p.word(), uint32(p.integer()), uint32(p.integer())
		default:
			p.failf("found %s, and expected role, event, capability, when, priority or binding", word)
		}
	}
	push(&p.k.Exports, e)
}
