package frontend

import (
	"context"
	"errors"
	"slices"
	"sort"
	"strings"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/frontend/boundary"
	"github.com/cordon/cordon/internal/frontend/load"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/rules"
	"github.com/cordon/cordon/internal/verify"
)

// A Suite is a package with its tests, loaded and ready to be compiled.
type Suite struct {
	prog  *load.Program
	entry *boundary.Entry
	tests []*boundary.Test
}

// A Refusal says why one test cannot be in a kernel.
type Refusal struct {
	Test    string
	Reasons diag.List
}

// LoadSuite loads a package's tests. The suite is nil if it has no test files.
func LoadSuite(subject *load.Subject) (s *Suite, err error) {
	defer contain(&err, nil)
	prog, err := subject.Load()
	if prog == nil {
		return nil, err
	}
	entry, tests, err := boundary.GenerateTests(prog, subject.Dir)
	if err != nil {
		return nil, err
	}
	return &Suite{prog, entry, tests}, nil
}

// Names lists the tests, benchmarks, fuzz targets and examples, as go test does.
func (s *Suite) Names() (names []string) {
	for _, test := range s.tests {
		names = append(names, test.Name)
	}
	return names
}

// Compile translates the tests that are wanted, but for those that it refuses. The
// kernel obeys set.ForTests, and the package's own code obeys set. An error means
// that no test can run, such as when an init function is refused.
func (s *Suite) Compile(ctx context.Context, set *rules.Set, wanted func(name string) bool) (*ir.Kernel, []Refusal, error) {
	tests := slices.DeleteFunc(slices.Clone(s.tests), func(test *boundary.Test) bool { return test.Add == nil || !wanted(test.Name) })
	build := func(tests ...*boundary.Test) (*translator, diag.List) { return s.build(ctx, set, tests) }
	reasons := map[*boundary.Test]diag.List{}
	t, errs := build(tests...)
	if errors.Is(errs.Err(), diag.Internal) {
		return nil, nil, errs // go/ssa may be half-built
	} else if errs != nil {
		if _, errs := build(); errs != nil {
			return nil, nil, errs
		}
	}
	// The translator reports a cause only where it first meets it, so others may remain.
	for ; errs != nil && ctx.Err() == nil; t, errs = build(tests...) {
		before := len(tests)
		suspects := newSuspects(t, errs)
		tests = slices.DeleteFunc(tests, func(test *boundary.Test) bool {
			own, suspect := suspects.of(test)
			if suspect && own == nil {
				_, own = build(test)
			}
			reasons[test] = own
			return own != nil
		})
		if len(tests) == before {
			// The cause is behind an interface, or in a type. Find the first test that brings it in.
			i := sort.Search(len(tests)-1, func(i int) bool { _, errs := build(tests[:i+1]...); return errs != nil })
			_, reasons[tests[i]] = build(tests[:i+1]...)
			tests = slices.Delete(tests, i, i+1)
		}
	}
	if errs != nil {
		return nil, nil, errs
	}
	var refusals []Refusal
	for _, test := range s.tests {
		if reasons[test] != nil {
			refusals = append(refusals, Refusal{test.Name, reasons[test]})
		}
	}
	return t.k, refusals, nil
}

func (s *Suite) build(ctx context.Context, set *rules.Set, tests []*boundary.Test) (*translator, diag.List) {
	entry := *s.entry
	for _, test := range tests {
		entry.Setup = append(entry.Setup, test.Add)
	}
	t := newTranslator(s.prog, &entry, set)
	errs := diag.ListOf(t.compile(ctx, set.ForTests()))
	if errs == nil {
		shipped := s.shippedFiles()
		errs = slices.DeleteFunc(diag.ListOf(verify.Access(t.k, set, nil)), func(e *diag.Error) bool { return !shipped[fileOf(e.Pos)] })
	}
	if len(errs) == 0 {
		return t, nil
	}
	return t, errs
}

// shippedFiles holds the names of the plugin's files that would be in its package too.
func (s *Suite) shippedFiles() map[string]bool {
	files, seen := map[string]bool{}, map[*load.Package]bool{}
	var visit func(pkg *load.Package)
	visit = func(pkg *load.Package) {
		if pkg == nil || pkg.Library || seen[pkg] {
			return
		}
		seen[pkg] = true
		for _, f := range pkg.Files {
			if s.prog.InTestFile(f.Pos()) {
				continue
			}
			files[s.prog.Position(f.Pos()).Filename] = true
			for _, spec := range f.Imports {
				visit(s.prog.Lookup(strings.Trim(spec.Path.Value, "\"`")))
			}
		}
	}
	visit(s.prog.Main)
	return files
}

func fileOf(pos string) string {
	file, _, _ := strings.Cut(pos, ":")
	return file
}
