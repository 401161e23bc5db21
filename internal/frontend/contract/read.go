package contract

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"unicode"
)

type reader struct {
	Report
	set     Set
	types   []markedType
	methods map[*types.Func]directives
	used    map[*types.Func]bool // methods that belong to a service
	typos   []Typo
}

func newReader(position func(token.Pos) string) *reader {
	return &reader{Report: Report{Position: position}, methods: map[*types.Func]directives{}, used: map[*types.Func]bool{}}
}

// A markedType is a type declaration that has directives.
type markedType struct {
	obj       *types.TypeName
	ds        directives
	namespace string // of its package
}

// Read finds and checks every directive in pkgs, which must include the packages
// of any interface that a contract embeds or returns. position formats the
// positions of errors. The error is a diag.List.
func Read(pkgs []Package, position func(token.Pos) string) (*Set, error) {
	r := newReader(position)
	for _, pkg := range pkgs {
		r.collect(pkg)
	}
	if len(r.typos) > 0 {
		return nil, r.Errors // any more would only be echoes of these
	}
	// A method can return a service that is declared later.
	for _, t := range r.types {
		r.declare(t)
	}
	for _, t := range r.types {
		if svc := r.set.Service(t.obj.Type()); svc != nil && svc.Type == t.obj {
			r.readMethods(svc, t.ds)
		}
	}
	r.readDuties()
	r.reportStrays()
	if len(r.Errors) == 0 {
		r.flatten()
	}
	if len(r.Errors) > 0 {
		return nil, r.Errors
	}
	return &r.set, nil
}

// collect attaches a package's directives to its declarations.
func (r *reader) collect(pkg Package) {
	first := len(r.types)
	var namespace *directive
	for _, file := range pkg.Files {
		pending := r.scan(file)
		if len(pending) == 0 {
			continue
		}
		ds := r.take(pending, file.Doc, onPackage)
		if d := ds["concurrent"]; d != nil {
			if r.set.Concurrent == nil {
				r.set.Concurrent = map[*types.Package]token.Pos{}
			}
			r.set.Concurrent[pkg.Types] = d.pos
		}
		if d := ds["namespace"]; d != nil {
			if namespace != nil && namespace.args[0] != d.args[0] {
				r.Errorf(d.pos, "the package already has the namespace %s", namespace.args[0]).Fix("keep one")
			}
			namespace = d
		}
		for _, decl := range file.Decls {
			r.collectDuties(pkg, pending, decl)
			if gen, ok := decl.(*ast.GenDecl); ok && gen.Tok == token.TYPE {
				for _, spec := range gen.Specs {
					r.collectType(pkg, pending, gen, spec.(*ast.TypeSpec))
				}
			}
		}
		for _, group := range file.Comments {
			for _, c := range group.List {
				if d := pending[c]; d != nil && d.meant == "" {
					err := r.Errorf(d.pos, "misplaced directive //cordon:%s", d.name)
					err.Fix("put it in the comment directly above %s", forms[d.name].where)
					r.malformed(c, err, "")
				}
			}
		}
	}
	name := pkg.Types.Name()
	if namespace != nil {
		name = r.dotted(namespace, "namespace")
	}
	for i := first; i < len(r.types); i++ {
		r.types[i].namespace = name
	}
}

func (r *reader) collectType(pkg Package, pending map[*ast.Comment]*directive, gen *ast.GenDecl, spec *ast.TypeSpec) {
	obj, ok := pkg.Info.Defs[spec.Name].(*types.TypeName)
	if !ok {
		return
	}
	doc := spec.Doc
	if doc == nil && len(gen.Specs) == 1 {
		doc = gen.Doc
	}
	at := onOtherType
	switch obj.Type().Underlying().(type) {
	case *types.Interface:
		at = onInterface
	case *types.Struct:
		at = onStruct
	}
	if ds := r.take(pending, doc, at); len(ds) > 0 {
		r.types = append(r.types, markedType{obj: obj, ds: ds})
	}
	iface, ok := spec.Type.(*ast.InterfaceType)
	if !ok {
		return
	}
	for _, field := range iface.Methods.List {
		if len(field.Names) == 0 {
			continue
		}
		if fn, ok := pkg.Info.Defs[field.Names[0]].(*types.Func); ok {
			if ds := r.take(pending, field.Doc, onMethod); len(ds) > 0 {
				r.methods[fn] = ds
			}
		}
	}
}

// declare adds a marked type to the set.
func (r *reader) declare(t markedType) {
	name := t.obj.Name()
	named, _ := t.obj.Type().(*types.Named)
	iface, _ := t.obj.Type().Underlying().(*types.Interface)
	switch {
	case t.obj.IsAlias():
		r.Errorf(t.obj.Pos(), "%s is an alias", name).Fix("put the directive on the type's own declaration")
		return
	case named.TypeParams().Len() > 0:
		r.Errorf(t.obj.Pos(), "%s is generic", name).Fix("put the directive on a type that has no type parameters")
		return
	case !t.obj.Exported():
		r.Errorf(t.obj.Pos(), "%s has a directive but is not exported", name).Fix("begin its name with a capital letter")
		return
	case iface != nil && !iface.IsMethodSet():
		r.Errorf(t.obj.Pos(), "%s is a constraint", name).Fix("give it only methods")
		return
	}
	if d := t.ds["service"]; d != nil {
		provided := len(d.args) > 0 && r.choice(d, []string{"provided"}) != ""
		if d := t.ds["namespace"]; d != nil {
			t.namespace = r.dotted(d, "namespace")
		}
		r.set.Services = append(r.set.Services, &Service{Type: t.obj, ID: t.namespace + "." + name, Provided: provided})
	} else if d := cmp.Or(t.ds["namespace"], t.ds["version"]); d != nil {
		r.Errorf(d.pos, "//cordon:%s is for services, and %s is not one", d.name, name).Fix("add //cordon:service")
	}
	if d := t.ds["client"]; d != nil {
		r.declareClient(t.obj, iface, d)
	}
	if d := t.ds["extension"]; d != nil {
		ext := &Extension{Type: t.obj, Name: r.dotted(d, "extension name"), Pos: d.pos}
		for _, other := range r.set.Extensions {
			if other.Name == ext.Name && other.Type.Pkg() == t.obj.Pkg() {
				r.Errorf(d.pos, "%s is already the extension %s", other.Type.Name(), ext.Name).Fix("give each its own name")
			}
		}
		r.set.Extensions = append(r.set.Extensions, ext)
	}
	if t.ds["event"] != nil || t.ds["chain"] != nil || t.ds["id"] != nil {
		r.declareEvent(t)
	}
	if t.ds["expose"] != nil {
		r.set.Exposed = append(r.set.Exposed, t.obj)
	}
}

func (r *reader) declareClient(obj *types.TypeName, iface *types.Interface, d *directive) {
	c := &Client{Type: obj}
	if len(d.args) > 0 {
		c.Extension = r.dotted(d, "extension name")
	}
	for _, fn := range r.methodsOf(obj, iface) {
		sig := Split(fn)
		r.checkSignature(obj, sig)
		c.Methods = append(c.Methods, sig)
	}
	r.set.Clients = append(r.set.Clients, c)
}

// methodsOf returns a contract's methods by name, and reports any that is unexported.
func (r *reader) methodsOf(obj *types.TypeName, iface *types.Interface) []*types.Func {
	var methods []*types.Func
	for fn := range iface.Methods() {
		if !fn.Exported() {
			r.Errorf(fn.Pos(), "%s.%s is not exported", obj.Name(), fn.Name()).Fix("begin its name with a capital letter")
			continue
		}
		methods = append(methods, fn)
	}
	return methods
}

func (r *reader) checkSignature(owner *types.TypeName, sig Signature) bool {
	bad := sig.Check()
	if bad != nil {
		r.Errorf(sig.Func.Pos(), "%s.%s: %s", owner.Name(), sig.Func.Name(), bad.Message).Fix("%s", bad.Remedy)
	}
	return bad == nil
}

// reportStrays reports the directives on methods that no service has.
func (r *reader) reportStrays() {
	var strays []*types.Func
	for fn := range r.methods {
		if !r.used[fn] {
			strays = append(strays, fn)
		}
	}
	if len(r.Errors) > 0 {
		return // perhaps their service was refused
	}
	slices.SortFunc(strays, func(a, b *types.Func) int { return cmp.Compare(r.Position(a.Pos()), r.Position(b.Pos())) })
	for _, fn := range strays {
		r.Errorf(fn.Pos(), "%s has a directive, but its interface is not a service", fn.Name()).
			Fix("put //cordon:service above the interface")
	}
}

// dotted returns a directive's first argument, which must be words joined by dots.
func (r *reader) dotted(d *directive, what string) string {
	name := d.args[0]
	for word := range strings.SplitSeq(name, ".") {
		if word == "" || strings.ContainsFunc(word, func(c rune) bool {
			return !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '_' && c != '-'
		}) {
			r.Errorf(d.pos, "%q is not a valid %s", name, what).Fix("use words of letters, digits, - and _, joined by dots")
			break
		}
	}
	return name
}
