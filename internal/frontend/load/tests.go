package load

import (
	"context"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/guest"
)

// A Subject is a package whose tests are wanted.
type Subject struct {
	Path, Dir string
	// Published is the directory of its module, if that is a downloaded version and so holds nothing of the user's.
	Published string

	toolchain toolchain
	origin    string // the directory in which the go command found it
	// plain is the package without its tests. inner is the package with those in it
	// and outer the package of the others, and either may be nil.
	plain, inner, outer *packages.Package
}

// Subjects returns the packages that patterns name, as for go test. A pattern that
// begins with a directory is resolved there, so it may be in another module.
func Subjects(ctx context.Context, patterns []string, opts ...Option) (found []*Subject, err error) {
	for len(patterns) > 0 {
		dir, pattern, n := ".", patterns[0], 1
		stem, wild := strings.CutSuffix(filepath.ToSlash(pattern), "/...")
		group := []string{pattern}
		if info, err := os.Stat(stem); err == nil && info.IsDir() {
			dir, group[0] = stem, "."
			if wild {
				group[0] = "./..."
			}
		} else if err != nil && (filepath.IsAbs(stem) || stem == ".." || strings.HasPrefix(stem, "./") || strings.HasPrefix(stem, "../")) && !strings.Contains(stem, "...") {
			return nil, unreadable(stem, err)
		} else if strings.HasSuffix(pattern, ".go") && err == nil {
			for n < len(patterns) && strings.HasSuffix(patterns[n], ".go") {
				n++
			}
			group = patterns[:n] // files make one package
		}
		more, err := listSubjects(ctx, dir, group, opts)
		if err != nil {
			return nil, err
		}
		for _, s := range more {
			if !slices.ContainsFunc(found, func(old *Subject) bool { return old.Path == s.Path && old.Dir == s.Dir }) {
				found = append(found, s)
			}
		}
		patterns = patterns[n:]
	}
	return found, nil
}

func listSubjects(ctx context.Context, dir string, patterns []string, opts []Option) (found []*Subject, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, unreadable(dir, err)
	}
	t, err := findToolchain(ctx, dir, opts...)
	if err != nil {
		return nil, err
	}
	roots, err := t.list(ctx, dir, true, patterns...)
	if err != nil {
		return nil, err
	}
	for _, p := range roots {
		generated := p.Name == "main" && strings.HasSuffix(p.ID, ".test") &&
			slices.ContainsFunc(roots, func(q *packages.Package) bool { return q.ForTest+".test" == p.ID })
		if p.ForTest != "" || generated {
			continue
		}
		s := &Subject{Path: p.ID, Dir: p.Dir, toolchain: t, origin: dir, plain: p}
		if m := p.Module; m != nil && m.Version != "" && m.Replace == nil {
			s.Published = m.Dir
		}
		for _, q := range roots {
			if q.ForTest == p.ID && q.PkgPath == p.PkgPath {
				s.inner = q
			} else if q.ForTest == p.ID {
				s.outer = q
			}
		}
		found = append(found, s)
	}
	if len(found) == 0 {
		if patterns[0] == "." {
			return nil, noModule(dir)
		}
		return nil, diag.Errorf(diag.BuildLoad, "%s matches no packages in %s", patterns[0], dir).Fix("name a directory or an import path, from within a module")
	}
	slices.SortFunc(found, func(a, b *Subject) int { return strings.Compare(a.Path, b.Path) })
	return found, nil
}

var serverCall = regexp.MustCompile(`\b(net\.Listen\w*|httptest\.New\w*Server|ListenAndServe\w*)\(`)

// startsServer reports whether a test file of p listens on a port. The library must be chosen before anything is parsed.
func startsServer(p *packages.Package) bool {
	return slices.ContainsFunc(p.GoFiles, func(name string) bool {
		if !strings.HasSuffix(name, "_test.go") {
			return false
		}
		text, _ := os.ReadFile(name) // loading reports the error
		return serverCall.Match(text)
	})
}

// Load loads the package with its tests, on the library that tests have. The
// program is nil if there are no test files.
func (s *Subject) Load() (*Program, error) {
	l := &listing{fset: newFileSet(), root: s.plain, units: map[*packages.Package]*unit{}}
	tests := slices.DeleteFunc([]*packages.Package{s.inner, s.outer}, func(p *packages.Package) bool { return p == nil })
	v := variant{tests: true, serving: slices.ContainsFunc(tests, startsServer)}
	for p := range packages.Postorder(tests) {
		v.fakes = v.fakes || p.PkgPath == guest.KerneltestPath
	}
	l.lib = libraryFor(s.toolchain, v)
	if len(tests) == 0 {
		if len(s.plain.Errors) > 0 {
			return nil, l.listError(s.plain, s.plain.Errors[0])
		}
		return nil, nil
	}
	var main, external *unit
	switch {
	case l.lib.offers(s.Path) || l.reserved(s.plain):
		v.subject, v.subjectDir = s.Path, s.Dir
		l.lib = libraryFor(s.toolchain, v)
		main, external = l.lib.get(s.Path), l.lib.externalTests(l.fset, s.plain.Name+"_test")
	case s.inner != nil:
		main = l.start(s.inner)
	case len(s.plain.GoFiles) > 0:
		main = l.start(s.plain)
	default:
		main = l.start(s.outer) // the directory has nothing else
	}
	if v.subject == "" && s.outer != nil {
		external = l.start(s.outer)
	}
	l.lib.get("testing")
	if err := main.wait(); err != nil {
		return nil, err
	}
	p, err := newProgram(l.fset, l.lib, main)
	if err != nil {
		return nil, err
	}
	if external != nil && external != main {
		if err := external.wait(); err != nil {
			return nil, err
		}
		if len(external.files) > 0 {
			p.External = p.include(external)
		}
	}
	if err := p.findGodebug(s.origin); err != nil {
		return nil, err
	}
	return p, nil
}

// InTestFile reports whether pos is in a _test.go file.
func (p *Program) InTestFile(pos token.Pos) bool { return p.library.tests && isTestFile(p.Fset, pos) }

func isTestFile(fset *token.FileSet, pos token.Pos) bool {
	f := fset.File(pos)
	return f != nil && strings.HasSuffix(f.Name(), "_test.go")
}

// testChange returns the change of a package that applies to this variant, if there is one.
func (v variant) testChange(path string) guest.TestChange {
	if change := guest.TestChanges[path]; v.tests && (v.fakes || !change.Fake) && (v.serving || !change.Serving) {
		return change
	}
	return guest.TestChange{}
}

// parseTests adds to u the subject's test files that belong to the package with a name.
func (l *library) parseTests(u *unit, name string) error {
	entries, err := os.ReadDir(l.subjectDir)
	if err != nil {
		return unreadable(l.subjectDir, err)
	}
	var sources []sourceFile
	for _, e := range entries {
		if !strings.HasSuffix(e.Name(), "_test.go") {
			continue
		}
		file := filepath.Join(l.subjectDir, e.Name())
		text, ok, err := selectFile(l.context, e.Name(), func() ([]byte, error) { return os.ReadFile(file) })
		if err != nil {
			return unreadable(file, err)
		}
		if f, _ := parser.ParseFile(token.NewFileSet(), file, text, parser.PackageClauseOnly); ok && f.Name.Name == name {
			sources = append(sources, sourceFile{path.Join(l.subject, e.Name()), text})
		}
	}
	return u.parse(sources)
}

// externalTests starts on the package of the subject's external tests, which may
// turn out to have no files. It is not library code, but may import what that may.
func (l *library) externalTests(fset *token.FileSet, name string) *unit {
	u := &unit{path: l.subject + "_test", version: l.version, fset: fset, tolerant: true}
	return u.start(func() error {
		if err := l.parseTests(u, name); err != nil || len(u.files) == 0 {
			return err
		}
		return u.link(func(path string) *unit { return l.importFrom(u.path, path) })
	})
}

// closesCycle records an import, unless path already leads back to from. Go's own
// library has no cycles, even in tests, but a replacement has other imports.
func (l *library) closesCycle(from, path string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	seen := map[string]bool{}
	var leadsBack func(path string) bool
	leadsBack = func(path string) bool {
		if seen[path] {
			return false
		}
		seen[path] = true
		return path == from || slices.ContainsFunc(l.imports[path], leadsBack)
	}
	if leadsBack(path) {
		return true
	}
	l.imports[from] = append(l.imports[from], path)
	return false
}
