package boundary

import (
	"fmt"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/frontend/contract"
	"github.com/cordon/cordon/internal/frontend/load"
	"github.com/cordon/cordon/internal/ir"
)

const kernelPath = "github.com/cordon/cordon/kernel"

type generator struct {
	source
	contract.Report
	prog      *load.Program
	contracts *contract.Set
	entry     *Entry

	wirePkg  *types.Package
	wires    typeutil.Map // a Go type's wire type
	adapters [2]typeutil.Map

	jsonPkg     *types.Package
	noted       typeutil.Map // the types that cross
	withMethods []types.Type // those of them that have JSON methods

	settingMirrors, decoders, cloners typeutil.Map
	unmarshals                        bool // the settings call a method that can fail

	traefik         *traefikPlugin // usually nil
	lenientDecoders typeutil.Map

	providers map[*contract.Service]string
	externs   map[string]string        // by binding id
	setup     []string                 // statements
	duties    map[ir.Duty]types.Object // by role and event
	schedules int                      // how many of them repeat
	dutiful   map[types.Object]bool    // those whose duty an export has
	// links resolve the names of generated functions, once they are type-checked.
	links []func(find func(name string) *types.Func)
}

// Generate checks the directives of a program and adds its entry package. The
// error is a [*diag.Error] or a [diag.List].
func Generate(prog *load.Program) (*Entry, error) {
	g, err := newGenerator(prog)
	if err != nil {
		return nil, err
	}
	for _, svc := range g.contracts.Services {
		g.provide(svc)
	}
	g.expose()
	served := g.findHTTP()
	g.traefik = g.findTraefik()
	g.chooseScheduler(served != nil || g.traefik.isMiddleware())
	g.exportFunctions()
	g.exportExtensions()
	g.exportProviders()
	g.exportSettings(g.exportMarked(served))
	g.exportTraefik()
	g.listMethods()
	g.writeSetup()
	g.reportIdle()
	if len(g.Errors) > 0 {
		return nil, g.Errors
	}
	if len(g.entry.Exports) == 0 {
		return nil, g.nothingToExport()
	}
	if len(g.links) == 0 {
		return g.entry, nil
	}
	return g.finish()
}

// newGenerator reads the program's directives.
func newGenerator(prog *load.Program) (*generator, error) {
	g := &generator{
		Report:    contract.Report{Position: func(pos token.Pos) string { return prog.Position(pos).String() }},
		prog:      prog,
		entry:     &Entry{Externs: map[*types.Func]Extern{}, providers: map[*types.TypeName]*types.Func{}},
		providers: map[*contract.Service]string{},
		externs:   map[string]string{},
		duties:    map[ir.Duty]types.Object{},
		dutiful:   map[types.Object]bool{},
	}
	var pkgs []contract.Package
	for _, p := range prog.Packages {
		if !p.Library {
			pkgs = append(pkgs, contract.Package{Files: p.Files, Types: p.Types, Info: p.Info})
		}
	}
	var err error
	if g.contracts, err = contract.Read(pkgs, g.Position); err != nil {
		return nil, err
	}
	if sdk := prog.Lookup(kernelPath); sdk != nil {
		g.entry.Host = sdk.Types.Scope().Lookup("Host").(*types.Func)
	}
	return g, nil
}

// finish adds the entry package to the program.
func (g *generator) finish() (*Entry, error) {
	pkg, err := g.prog.AddPackage(Path, g.text(), g.declare)
	if err != nil {
		return nil, &diag.Error{Code: diag.Internal, Message: fmt.Sprintf("the generated entry package is wrong: %v", err), Cause: err}
	}
	for _, link := range g.links {
		link(func(name string) *types.Func { return pkg.Types.Scope().Lookup(name).(*types.Func) })
	}
	return g.entry, nil
}

// link calls use with the generated function of that name, once it exists.
func (g *generator) link(name string, use func(*types.Func)) {
	g.links = append(g.links, func(find func(string) *types.Func) { use(find(name)) })
}

func (g *generator) nothingToExport() error {
	if len(g.entry.Skipped) > 0 {
		return g.entry.Skipped
	}
	return diag.Errorf(diag.BuildDirective, "package %s exports nothing", g.prog.Main.Name).
		At(g.Position(g.prog.Main.Files[0].Name.Pos())).
		Fix("export a function, or mark a struct type //cordon:extension NAME")
}
