package vet

import (
	"go/ast"
	"go/build"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/packages"

	"github.com/cordon/cordon/internal/frontend/contract"
	"github.com/cordon/cordon/internal/frontend/gen"
	"github.com/cordon/cordon/internal/guest"
)

const sdkPath = guest.Module + "/kernel"

// A subject is the package under analysis, less its tests and the files that are only for hosts.
type subject struct {
	*analysis.Pass
	dir   string
	files []*ast.File
}

// subjectOf returns nil if no file of the package could be in a plugin, or if it is part of the compiler's library.
func subjectOf(pass *analysis.Pass) *subject {
	if within(pass.Pkg.Path(), sdkPath) || within(pass.Pkg.Path(), guest.Module+"/internal/guest") {
		return nil
	}
	sandbox := build.Default
	sandbox.BuildTags = []string{"cordon"}
	p := &subject{Pass: pass}
	for _, file := range pass.Files {
		dir, name := filepath.Split(pass.Fset.File(file.FileStart).Name())
		if strings.HasSuffix(name, ".cgo1.go") { // cgo's copy, which says where it came from
			dir, name = filepath.Split(pass.Fset.Position(file.Package).Filename)
		}
		if match, _ := sandbox.MatchFile(dir, name); match && !strings.HasSuffix(name, "_test.go") {
			p.dir, p.files = dir, append(p.files, file)
		}
	}
	if p.files == nil {
		return nil
	}
	return p
}

// A role says how a package is judged.
type role int

const (
	hostSide role = iota // only the spelling and places of its directives
	library              // its directives; its code counts as far as some plugin reaches it
	plugin               // all that a build checks
)

func (p *subject) role(outline contract.Outline) (role, error) {
	if outline.Plugin {
		return plugin, nil
	}
	var imports []string
	for _, file := range p.files {
		for _, spec := range file.Imports {
			imports = append(imports, p.imported(spec).Path())
		}
	}
	if slices.ContainsFunc(imports, isHostAPI) {
		return hostSide, nil
	}
	// A plugin needs no mark, so what is left depends on the rest of the module.
	pattern := "."
	if p.Module != nil && p.Module.Path != "" {
		pattern = p.Module.Path + "/..."
	}
	cfg := &packages.Config{Dir: p.dir, Mode: packages.NeedName | packages.NeedFiles | packages.NeedImports}
	if list, given := givenTags(); given {
		cfg.BuildFlags = []string{"-tags=" + list}
	}
	all, err := packages.Load(cfg, pattern)
	if err != nil {
		return 0, err
	}
	hosts := map[string]bool{}
	for pkg := range packages.Postorder(all) {
		// A contract imports the host's API for its glue alone.
		glued := slices.Contains(pkg.GoFiles, filepath.Join(pkg.Dir, gen.FileName))
		for path := range pkg.Imports {
			if hosts[path] || isHostAPI(path) && !glued && !within(pkg.PkgPath, sdkPath) {
				hosts[pkg.PkgPath] = true
			}
		}
	}
	self := p.Pkg.Path()
	switch {
	case hosts[self]:
		return hostSide, nil
	case slices.ContainsFunc(all, func(pkg *packages.Package) bool { return pkg.Imports[self] != nil }):
		return library, nil
	case slices.ContainsFunc(imports, func(path string) bool { return within(path, sdkPath) }):
		return plugin, nil
	case slices.ContainsFunc(all, func(pkg *packages.Package) bool { return hosts[pkg.PkgPath] }):
		return library, nil
	}
	return plugin, nil
}

func (p *subject) imported(spec *ast.ImportSpec) *types.Package {
	return p.TypesInfo.PkgNameOf(spec).Imported()
}

func isHostAPI(path string) bool {
	return path == guest.Module || path == guest.Module+"/compiler" || within(path, guest.Module+"/bindings")
}

func within(path, root string) bool { return path == root || strings.HasPrefix(path, root+"/") }
