// Package load finds, parses and type-checks a plugin with all that it imports,
// and builds SSA for the functions that turn out to be needed.
//
// [Load] returns a [Program]. The standard library comes from the author's
// GOROOT, changed as package guest's table says; it is checked once in a process
// and shared, so its syntax and types must never be modified. The SDK and the
// guest runtime come from copies embedded in the compiler.
//
// What cannot be in a kernel (assembly, cgo, most of os) still loads. It is
// refused when it is reached, by [Program.Build], [Program.InitFunc] and [Program.CheckVar].
package load

import (
	"context"
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/guest"
)

// RuntimePath is the import path of the guest runtime.
const RuntimePath = guest.RuntimePath

// A Program is a plugin and its imports. It is not safe for concurrent use.
type Program struct {
	// Fset holds every file. The order of files in it is not repeatable.
	Fset *token.FileSet
	// SSA instantiates generics, and marks the value of each expression with a DebugRef.
	// Use the methods of Program in place of its own, where there are any.
	SSA           *ssa.Program
	Main, Runtime *Package
	// External holds Main's tests that are in a package of their own. It may be nil.
	External *Package
	// Packages are in the order of their initialization.
	Packages []*Package
	// Godebug lists the settings that may differ from the toolchain's defaults, each as key=value.
	Godebug []string

	library *library
	byPath  map[string]*Package
	byTypes map[*types.Package]*Package
	built   map[*ssa.Function]func() *ssa.Function
	inits   map[*Initializer]*ssa.Function
	// creating is locked to add a package to SSA, which is safe for all other concurrent use.
	creating sync.RWMutex
}

// A Package is one package of a [Program].
type Package struct {
	Path, Name string
	// Library marks the standard library, the SDK, the runtime and generated packages.
	Library bool
	// Generated marks a package from [Program.AddPackage].
	Generated bool
	Types     *types.Package
	Info      *types.Info
	// Files have their comments, unless they are library files without directives.
	Files   []*ast.File
	SSA     *ssa.Package
	Imports []*Package
	// Initializers are in the order in which they run.
	Initializers []*Initializer
	// Stray lists the directives that belong to no declaration.
	Stray []Directive

	unit *unit
}

// Load loads target: a package's directory, or one .go file, which needs no
// module. An error is a *diag.Error or a diag.List.
func Load(ctx context.Context, target string, opts ...Option) (*Program, error) {
	fset := newFileSet()
	main, lib, err := loadTarget(ctx, fset, target, opts)
	if err != nil {
		return nil, err
	}
	p, err := newProgram(fset, lib, main)
	if err != nil {
		return nil, err
	}
	// loadTarget has read it, so this cannot fail.
	dir, _ := filepath.Abs(target)
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	if err := p.findGodebug(dir); err != nil {
		return nil, err
	}
	return p, nil
}

// newFileSet returns one for a plugin, whose positions lie above those of the shared library files.
func newFileSet() *token.FileSet {
	fset := token.NewFileSet()
	fset.AddFile("", 1<<30, 0)
	return fset
}

func newProgram(fset *token.FileSet, lib *library, main *unit) (*Program, error) {
	runtime := lib.get(RuntimePath)
	if err := runtime.wait(); err != nil {
		return nil, err
	}
	p := &Program{
		Fset:    fset,
		SSA:     ssa.NewProgram(fset, ssa.InstantiateGenerics|ssa.BareInits|ssa.GlobalDebug),
		library: lib,
		byPath:  map[string]*Package{},
		byTypes: map[*types.Package]*Package{},
		built:   map[*ssa.Function]func() *ssa.Function{},
		inits:   map[*Initializer]*ssa.Function{},
	}
	p.Runtime = p.include(runtime)
	p.Main = p.include(main)
	return p, nil
}

// AddPackage adds a generated package, which is initialized after all before
// it. source may import any package of the program, even a main or internal one,
// and any library package. declare, if not nil, sees the package while it is
// empty, and may put objects in its scope.
func (p *Program) AddPackage(importPath, source string, declare func(*types.Package)) (*Package, error) {
	if p.byPath[importPath] != nil {
		return nil, diag.Errorf(diag.BuildLoad, "the import path %s is reserved", importPath).Fix("rename the module")
	}
	u := &unit{path: importPath, fset: p.Fset, version: p.library.version, library: true, generated: true, declare: declare}
	if err := u.parse([]sourceFile{{name: importPath + "/" + path.Base(importPath) + ".go", text: []byte(source)}}); err != nil {
		return nil, err
	}
	err := u.link(func(path string) *unit {
		if pkg := p.byPath[path]; pkg != nil {
			return pkg.unit
		}
		return p.library.get(path)
	})
	if err != nil {
		return nil, err
	}
	return p.include(u), nil
}

// include adds root and the packages beneath it that the program lacks.
func (p *Program) include(root *unit) *Package {
	var fresh []*Package
	var visit func(u *unit) *Package
	visit = func(u *unit) *Package {
		if pkg := p.byTypes[u.types]; pkg != nil {
			return pkg
		}
		pkg := &Package{
			Path: u.path, Name: u.types.Name(), Library: u.library, Generated: u.generated,
			Types: u.types, Info: u.info, Files: u.files, Initializers: u.initializers, Stray: u.stray,
			SSA: p.createPackage(u.types, u.files, u.info, true), unit: u,
		}
		p.byPath[u.path], p.byTypes[u.types] = pkg, pkg
		if u.fset != p.Fset {
			for _, f := range u.files {
				p.Fset.AddExistingFiles(u.fset.File(f.FileStart))
			}
		}
		for _, dep := range u.imports {
			pkg.Imports = append(pkg.Imports, visit(dep))
		}
		fresh = append(fresh, pkg)
		return pkg
	}
	pkg := visit(root)

	// The specification's order: of those whose imports are done, the least path.
	slices.SortFunc(fresh, func(a, b *Package) int { return strings.Compare(a.Path, b.Path) })
	waiting := map[*Package]bool{}
	for _, pkg := range fresh {
		waiting[pkg] = true
	}
	for len(fresh) > 0 {
		i := slices.IndexFunc(fresh, func(pkg *Package) bool {
			return !slices.ContainsFunc(pkg.Imports, func(dep *Package) bool { return waiting[dep] })
		})
		delete(waiting, fresh[i])
		p.Packages = append(p.Packages, fresh[i])
		fresh = slices.Delete(fresh, i, i+1)
	}
	return pkg
}

// Lookup returns the package with an import path, or nil.
func (p *Program) Lookup(path string) *Package { return p.byPath[path] }

// PackageOf returns the package with the given types, or nil.
func (p *Program) PackageOf(pkg *types.Package) *Package { return p.byTypes[pkg] }

// Position resolves pos. The file's name is its path within the plugin's module,
// or else its package's import path and its base name. It is never absolute.
func (p *Program) Position(pos token.Pos) token.Position { return relative(p.Fset.Position(pos)) }

// relative hides an absolute name that a //line directive gave.
func relative(pos token.Position) token.Position {
	pos.Filename = filepath.ToSlash(pos.Filename)
	if path.IsAbs(pos.Filename) || strings.Contains(pos.Filename, ":/") {
		pos.Filename = path.Base(pos.Filename)
	}
	return pos
}

// Chain returns a shortest chain of imports from the plugin to pkg, with both
// ends. It is nil if the plugin does not import pkg.
func (p *Program) Chain(pkg *Package) []string {
	chains := map[*Package][]string{p.Main: {p.Main.Path}}
	queue := []*Package{p.Main}
	if p.External != nil {
		chains[p.External], queue = []string{p.External.Path}, append(queue, p.External)
	}
	for ; len(queue) > 0 && chains[pkg] == nil; queue = queue[1:] {
		for _, dep := range queue[0].Imports {
			if chains[dep] == nil {
				chains[dep] = append(slices.Clip(chains[queue[0]]), dep.Path)
				queue = append(queue, dep)
			}
		}
	}
	return chains[pkg]
}
