package boundary

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/frontend/contract"
	"github.com/cordon/cordon/internal/guest"
	"github.com/cordon/cordon/internal/ir"
)

// The signatures of Traefik's convention, for remedies.
const (
	createConfigForm = "func CreateConfig() *Config"
	newForm          = "func New(ctx context.Context, next http.Handler, config *Config, name string) (http.Handler, error)"
)

// A traefikPlugin is a package that is a middleware by Traefik's convention, or looks meant to be one.
type traefikPlugin struct {
	// create and build are CreateConfig and New: functions, or variables that hold them. The first may be nil.
	create, build types.Object
	// flaw says why the package is no middleware after all.
	flaw *diag.Error
}

// findTraefik returns nil for a package that has nothing to do with the convention.
func (g *generator) findTraefik() *traefikPlugin {
	scope := g.prog.Main.Types.Scope()
	p := &traefikPlugin{create: scope.Lookup("CreateConfig"), build: scope.Lookup("New")}
	build := signatureOf(p.build)
	if g.prog.Main.Name == "main" || build == nil {
		return nil
	}
	flawed := func(at types.Object, problem, remedy string) *traefikPlugin {
		p.flaw = diag.Errorf(diag.BuildDirective, "package %s is not a Traefik middleware: %s", g.prog.Main.Name, problem).
			At(g.Position(at.Pos())).Fix("%s", remedy)
		return p
	}
	create := signatureOf(p.create)
	switch fn, isFunc := p.build.(*types.Func); {
	case create == nil && !slices.ContainsFunc(slices.Collect(build.Params().Variables()), isHandler):
		return nil
	case create == nil:
		return flawed(p.build, "it has no function CreateConfig", "add "+createConfigForm+", or mark a func(http.Handler) http.Handler with //cordon:http")
	case build.Results().Len() > 0 && isProvider(build.Results().At(0).Type()):
		return flawed(p.build, "it is a provider, which feeds routes to Traefik itself", "run it in Traefik; only a middleware can be a plugin here")
	case isFunc && checkExport(fn, contract.Split(fn)) == nil:
		return nil // an ordinary export, which no handler could be passed to
	case !accepts(create) || create.Results().Len() != 1 || types.IsInterface(create.Results().At(0).Type()):
		return flawed(p.create, "CreateConfig has the wrong signature", "write "+createConfigForm)
	}
	if problem := g.checkNew(build, create.Results().At(0).Type()); problem != "" {
		return flawed(p.build, "New "+problem, "write "+newForm)
	}
	return p
}

// signatureOf returns nil unless obj is a function, or a variable that holds one.
func signatureOf(obj types.Object) *types.Signature {
	switch obj.(type) {
	case *types.Func, *types.Var:
		sig, _ := obj.Type().Underlying().(*types.Signature)
		return sig
	}
	return nil
}

func isHandler(v *types.Var) bool { return contract.IsHTTP(v.Type(), "Handler") }

func isProvider(t types.Type) bool {
	method, _, _ := types.LookupFieldOrMethod(t, true, nil, "Provide")
	_, ok := method.(*types.Func)
	return ok
}

// accepts reports whether a function can be called with arguments of those types.
func accepts(sig *types.Signature, args ...types.Type) bool {
	fixed := sig.Params().Len()
	if sig.Variadic() {
		fixed--
	}
	if sig.TypeParams().Len() > 0 || len(args) < fixed || len(args) > fixed && !sig.Variadic() {
		return false
	}
	for i, arg := range args {
		param := sig.Params().At(min(i, fixed)).Type()
		if i >= fixed {
			param = param.(*types.Slice).Elem()
		}
		if !types.AssignableTo(arg, param) {
			return false
		}
	}
	return true
}

// checkNew says what is wrong with the signature of New, or returns "". Traefik calls it by reflection, so any will do that the values fit.
func (g *generator) checkNew(sig *types.Signature, config types.Type) string {
	ctx, handler := g.importedType("context", "Context"), g.importedType("net/http", "Handler")
	if ctx == nil || handler == nil || !accepts(sig, ctx, handler, config, types.Typ[types.String]) {
		return fmt.Sprintf("does not take a context, a handler, a %s and a name", contract.TypeString(config))
	}
	results := sig.Results()
	if results.Len() == 0 || !types.IsInterface(results.At(0).Type()) && !types.AssignableTo(results.At(0).Type(), handler) {
		return "does not return a handler"
	}
	// A nil pointer would count as an error.
	fails := func(t types.Type) bool {
		return types.IsInterface(t) && types.AssignableTo(t, types.Universe.Lookup("error").Type())
	}
	if results.Len() > 2 || results.Len() == 2 && !fails(results.At(1).Type()) {
		return "returns something other than an error after its handler"
	}
	return ""
}

// importedType returns a type of the library, or nil if the program lacks its package.
func (g *generator) importedType(path, name string) types.Type {
	if pkg := g.prog.Lookup(path); pkg != nil {
		return pkg.Types.Scope().Lookup(name).Type()
	}
	return nil
}

// isMiddleware reports whether the package keeps to the convention. p may be nil.
func (p *traefikPlugin) isMiddleware() bool { return p != nil && p.flaw == nil }

// exportTraefik writes the export that takes the settings and installs New's handler, and the one that serves.
func (g *generator) exportTraefik() {
	p := g.traefik
	if !p.isMiddleware() {
		g.reportFlaw(p)
		return
	}
	if !g.checkTraefikDuties(p) {
		return
	}
	main, lenient, name := g.pkg(g.prog.Main.Path), g.pkg(guest.LenientPath), g.name("configure")
	g.decl(`func %[1]s(d %[2]s.Document) %[3]s {
config := %[4]s.CreateConfig()
err := %[2]s.Decode(&d, &config, %[5]s)
if err == nil {
	name := d.Name
	err = %[6]s.Install(func(ctx %[7]s.Context, next %[8]s.Handler) (%[8]s.Handler, error) {
		%[9]s
	})
}
return %[10]s
}`, name, lenient, g.typ(g.wireNamed(ir.WireError)), main, g.lenientDecoder(signatureOf(p.create).Results().At(0).Type()),
		g.pkg(guest.ServePath), g.pkg("context"), g.pkg("net/http"), g.callNew(main, signatureOf(p.build)), g.adaptError(toWire, "err"))
	i := len(g.entry.Exports)
	g.entry.Exports = append(g.entry.Exports, Export{Name: p.build.Name(), Duty: ir.Duty{Role: ir.RoleConfig}})
	g.link(name, func(fn *types.Func) { g.entry.Exports[i].Func = fn })
	g.exportHTTP(ir.RoleMiddleware)
}

// callNew returns the statements that call New, and return a handler or an error.
func (g *generator) callNew(main string, sig *types.Signature) string {
	call := main + ".New(ctx, next, config, name)"
	text := "result := " + call
	if sig.Results().Len() == 2 {
		text = "result, err := " + call + "\nif err != nil { return nil, err }"
	}
	missing := "!ok"
	switch sig.Results().At(0).Type().Underlying().(type) {
	case *types.Pointer, *types.Signature:
		missing = "!ok || result == nil"
	}
	return text + fmt.Sprintf(`
handler, ok := any(result).(%s.Handler)
if %s { return nil, %s.New("New returned no handler, and no error") }
return handler, nil`, g.pkg("net/http"), missing, g.pkg("errors"))
}

// checkTraefikDuties reports the directives that ask for what the convention does already, and returns true if there are none.
func (g *generator) checkTraefikDuties(p *traefikPlugin) bool {
	before := len(g.Errors)
	for _, d := range g.contracts.Duties {
		switch {
		case d.Object.Pkg() != g.prog.Main.Types:
		case d.Role == ir.RoleSettings:
			g.Errorf(d.Pos, "a Traefik middleware gets its settings from CreateConfig, so it cannot have //cordon:settings too").
				Fix("move the fields of %s into what CreateConfig returns", d.Object.Name())
		case d.Role.Serves():
			g.Errorf(d.Pos, "CreateConfig and New already make this package a middleware, so it cannot have //cordon:http too").
				Fix("remove the directive, or rename CreateConfig")
		case d.Object == p.create:
			g.Errorf(d.Pos, "CreateConfig is part of a Traefik middleware, and can have no other role").Fix("move the directive to a function of its own")
		}
	}
	return len(g.Errors) == before
}

// reportFlaw says why a package that looks meant as a middleware is none: as an error if it has no other use, and otherwise as a warning.
func (g *generator) reportFlaw(p *traefikPlugin) {
	if p == nil || slices.ContainsFunc(g.entry.Exports, func(e Export) bool { return e.Duty.Role.Serves() }) {
		return
	}
	own := func(e Export) bool { return e.Extension == "" && (e.Name == "CreateConfig" || e.Name == "New") }
	if !slices.ContainsFunc(g.entry.Exports, func(e Export) bool { return !own(e) }) {
		g.Errors = append(g.Errors, p.flaw)
		return
	}
	at := g.Position(p.build.Pos())
	g.entry.Skipped = append(slices.DeleteFunc(g.entry.Skipped, func(e *diag.Error) bool { return e.Pos == at }), p.flaw)
}
