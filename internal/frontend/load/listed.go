package load

import (
	"bytes"
	"cmp"
	"context"
	"go/parser"
	"go/token"
	"go/version"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/guest"
)

// A listing is the go command's account of a plugin and its dependencies.
type listing struct {
	lib   *library
	fset  *token.FileSet
	root  *packages.Package
	units map[*packages.Package]*unit
}

// loadListed loads the package that pattern names in dir.
func loadListed(ctx context.Context, fset *token.FileSet, dir, pattern string, opts []Option) (*unit, *library, error) {
	t, err := findToolchain(ctx, dir, opts...)
	if err != nil {
		return nil, nil, err
	}
	l := &listing{lib: libraryOf(t), fset: fset, units: map[*packages.Package]*unit{}}
	roots := t.listAlone(ctx, dir, pattern, l.prefetch(dir, pattern))
	if roots == nil {
		roots, err = t.list(ctx, dir, false, pattern)
	}
	if err == nil && len(roots) != 1 {
		err = noModule(dir)
	}
	if err != nil {
		return nil, nil, err
	}
	l.root = roots[0]
	u := l.start(l.root)
	return u, l.lib, u.wait()
}

func (t toolchain) listConfig(ctx context.Context, dir string) *packages.Config {
	flags := []string{"-tags=" + t.tags}
	if t.vendored {
		flags = append(flags, "-mod=vendor")
	}
	return &packages.Config{
		Mode:    packages.NeedName | packages.NeedFiles | packages.NeedModule,
		Context: ctx, Dir: dir,
		Env:        append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0", "GOPACKAGESDRIVER=off"),
		BuildFlags: flags,
	}
}

// listAlone is list for a package that has only the given files, which need nothing but the standard
// library. It spares the go command reading all of that. If anything is amiss it returns nil, and leaves that to list.
func (t toolchain) listAlone(ctx context.Context, dir, pattern string, files []string) []*packages.Package {
	if len(files) == 0 {
		return nil
	}
	roots, err := packages.Load(t.listConfig(ctx, dir), pattern)
	if err != nil || len(roots) != 1 || len(roots[0].Errors) > 0 || !slices.Equal(roots[0].GoFiles, files) {
		return nil
	}
	return roots
}

// list asks the go command about packages and all that they import.
func (t toolchain) list(ctx context.Context, dir string, tests bool, patterns ...string) ([]*packages.Package, error) {
	cfg := t.listConfig(ctx, dir)
	cfg.Mode |= packages.NeedImports | packages.NeedDeps | packages.NeedEmbedFiles | packages.NeedEmbedPatterns | packages.NeedForTest
	cfg.Tests = tests
	roots, err := packages.Load(cfg, patterns...)
	if err != nil {
		if again := listUnmarked(err, *cfg, patterns); again != nil {
			roots, err = again, nil
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, canceled(ctx)
	case err != nil && strings.Contains(err.Error(), "go.mod file not found"):
		return nil, noModule(dir)
	case err != nil:
		_, detail, _ := strings.Cut(err.Error(), "stderr: ")
		return nil, diag.Errorf(diag.BuildLoad, "%s", oneLine(cmp.Or(detail, err.Error())))
	}
	return roots, nil
}

func noModule(dir string) error {
	return diag.Errorf(diag.BuildLoad, "%s is not a package of any module", dir).Fix("run go mod init there, or name one .go file")
}

// prefetch starts on the library packages that the plugin's own files import,
// while the go command runs. It returns those files if they need only the standard library.
func (l *listing) prefetch(dir, pattern string) (alone []string) {
	l.lib.get(RuntimePath)
	files := []string{pattern}
	if pattern == "." {
		files, _ = filepath.Glob(filepath.Join(dir, "*.go"))
	}
	needsMore := false
	for _, name := range files {
		text, ok, _ := selectFile(l.lib.context, filepath.Base(name), func() ([]byte, error) { return os.ReadFile(name) })
		if !ok || strings.HasSuffix(name, "_test.go") {
			continue
		}
		f, _ := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
		for _, spec := range f.Imports {
			path := importPath(spec)
			offered := l.lib.offers(path)
			if offered && path != "unsafe" {
				l.lib.get(path)
			}
			needsMore = needsMore || !offered || strings.HasPrefix(path, guest.Module+"/")
		}
		alone, needsMore = append(alone, name), needsMore || bytes.Contains(text, []byte(embedPrefix))
	}
	if needsMore {
		return nil
	}
	return alone
}

// start starts on p and all beneath it. go/packages has already cut any cycle.
func (l *listing) start(p *packages.Package) *unit {
	if u := l.units[p]; u != nil {
		return u
	}
	u := &unit{path: p.PkgPath, version: l.lib.version, fset: l.fset}
	l.units[p] = u
	if p.Module != nil {
		u.version = version.Lang("go" + cmp.Or(p.Module.GoVersion, "1.16"))
	}
	imports := map[string]*unit{}
	for _, path := range slices.Sorted(maps.Keys(p.Imports)) {
		if dep := p.Imports[path]; !l.lib.offers(path) && !l.reserved(dep) {
			imports[path] = l.start(dep)
		}
	}
	return u.start(func() error {
		sources, cgo, err := l.sources(p)
		if err == nil {
			err = u.parse(sources)
		}
		patched := false
		if err == nil {
			patched, err = u.patchDependency(sources)
		}
		if err != nil {
			return err
		}
		if len(p.Errors) > 0 && (!cgo || len(p.GoFiles) > 0) {
			return l.listError(p, p.Errors[0])
		}
		if len(u.files) == 0 {
			return diag.Errorf(diag.BuildLoad, "package %s has no Go files but tests", p.ID)
		}
		if p.PkgPath == "command-line-arguments" {
			u.path = lonePath(l.lib, p.Name)
		}
		err = u.link(func(path string) *unit {
			switch {
			case imports[path] != nil:
				return imports[path]
			case l.lib.offers(path), patched && path == RuntimePath:
				return l.lib.get(path)
			case p.Imports[path] != nil:
				return &unit{err: diag.Errorf(diag.BuildLoad, "use of internal package %s not allowed", path)}
			}
			return &unit{err: diag.Errorf(diag.BuildLoad, "package %s is part of an import cycle, or only cgo code imports it", path)}
		})
		if err != nil {
			return err
		}
		return u.embed(p.Dir, p.EmbedFiles)
	})
}

// reserved reports whether p belongs to the library, though plugins are not offered it.
func (l *listing) reserved(p *packages.Package) bool {
	_, embedded := guest.Embedded(p.PkgPath)
	return embedded && strings.HasPrefix(p.PkgPath, guest.Module+"/internal/") ||
		p.Module == nil && strings.HasPrefix(p.Dir, l.lib.srcDir+string(filepath.Separator))
}

// sources reads p's files. The go command left out those that import "C". They
// are taken too, so that their functions can be refused by name, unless the
// package has files of its own for a build without cgo.
func (l *listing) sources(p *packages.Package) (sources []sourceFile, cgo bool, err error) {
	withCgo := l.lib.context
	withCgo.CgoEnabled = true
	fallback := false
	for i, name := range slices.Concat(p.GoFiles, p.IgnoredFiles) {
		read := func() ([]byte, error) { return os.ReadFile(name) }
		if i < len(p.GoFiles) {
			text, err := read()
			if err != nil {
				return nil, false, unreadable(name, err)
			}
			_, selected, _ := selectFile(withCgo, filepath.Base(name), func() ([]byte, error) { return text, nil })
			fallback = fallback || !selected
			sources = append(sources, sourceFile{l.fileName(p, name), text})
		} else if !fallback && strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			if text, selected, _ := selectFile(withCgo, filepath.Base(name), read); selected {
				cgo, sources = true, append(sources, sourceFile{l.fileName(p, name), text})
			}
		}
	}
	return sources, cgo, nil
}

// fileName returns the name by which kernels and errors know a file of p.
func (l *listing) fileName(p *packages.Package, file string) string {
	base, pkgPath := filepath.Base(file), p.PkgPath
	if p.Dir == l.root.Dir {
		pkgPath = l.root.PkgPath // p may hold its external tests
	}
	switch home := l.root.Module; {
	case p.Dir == l.root.Dir && (home == nil || l.root.PkgPath == "command-line-arguments"):
		return base
	case home != nil && p.Module != nil && p.Module.Path == home.Path:
		return path.Join(".", strings.TrimPrefix(pkgPath, home.Path), base)
	}
	return path.Join(pkgPath, base)
}

// listError reports the go command's complaint about p. Unless it is placed in
// p's own files, the import that led to p will place it.
func (l *listing) listError(p *packages.Package, e packages.Error) error {
	err := diag.Errorf(diag.BuildLoad, "%s", oneLine(e.Msg))
	if file, place, ok := strings.Cut(e.Pos, ".go:"); ok && p.Dir != "" {
		file = filepath.FromSlash(file + ".go")
		if !filepath.IsAbs(file) {
			file = filepath.Join(l.root.Dir, file)
		}
		if filepath.Dir(file) == p.Dir {
			err.Pos = l.fileName(p, file) + ":" + place
		}
	}
	return err
}
