package load

import (
	"bytes"
	"cmp"
	"go/build"
	"go/token"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/guest"
)

// A library holds the packages that do not depend on the plugin: one
// toolchain's standard library, the SDK and the runtime. It is safe for concurrent use.
type library struct {
	toolchain toolchain
	version   string
	src       fs.FS // GOROOT/src
	srcDir    string
	context   build.Context
	fset      *token.FileSet
	variant

	mu      sync.Mutex
	units   map[string]*unit
	imports map[string][]string // kept only if a package is under test
}

// A variant says how a library differs for tests. See [guest.TestChanges].
type variant struct {
	tests, fakes, serving bool
	// subject is a package of the library that has its own test files, from subjectDir.
	subject, subjectDir string
}

// libraries holds a *library for each toolchain and variant that this process has used.
var libraries sync.Map

func libraryOf(t toolchain) *library { return libraryFor(t, variant{}) }

func libraryFor(t toolchain, v variant) *library {
	dir := filepath.Join(t.root, "src")
	l := &library{
		toolchain: t, version: t.language(), src: os.DirFS(dir), srcDir: dir, fset: token.NewFileSet(), units: map[string]*unit{},
		context: build.Context{GOOS: goos, GOARCH: goarch, Compiler: "gc", BuildTags: SplitTags(t.tags), ToolTags: releases[t.language()]},
		variant: v, imports: map[string][]string{},
	}
	minor, _ := strconv.Atoi(strings.TrimPrefix(l.version, "go1."))
	for i := range minor {
		l.context.ReleaseTags = append(l.context.ReleaseTags, "go1."+strconv.Itoa(i+1))
	}
	if v.subject != "" {
		return l // it serves one program
	}
	known, _ := libraries.LoadOrStore([2]any{t, v}, l)
	return known.(*library)
}

// offers reports whether a plugin's import of path means a package of the library.
func (l *library) offers(path string) bool {
	elems := strings.Split(path, "/")
	if slices.Contains(elems, "internal") || elems[0] == "vendor" || elems[0] == "cmd" {
		return false
	}
	if _, ok := guest.Embedded(path); ok {
		return true
	}
	files, _ := fs.ReadDir(l.src, path)
	return slices.ContainsFunc(files, func(f fs.DirEntry) bool { return strings.HasSuffix(f.Name(), ".go") })
}

// get returns a package, which may still be loading.
func (l *library) get(path string) *unit {
	l.mu.Lock()
	defer l.mu.Unlock()
	u := l.units[path]
	if u == nil {
		u = &unit{path: path, version: l.version, library: true, fset: l.fset}
		l.units[path] = u.start(func() error { return l.load(u) })
	}
	return u
}

func (l *library) load(u *unit) error {
	change, forTests, context := guest.Replacements[u.path], l.testChange(u.path), l.context
	change.Instead = cmp.Or(forTests.Instead, change.Instead)
	change.Hollow = slices.DeleteFunc(slices.Clone(change.Hollow), func(name string) bool { return slices.Contains(forTests.Undo, name) })
	context.BuildTags = slices.Concat(context.BuildTags, change.Tags)
	home, ours := guest.Embedded(u.path)
	switch {
	case forTests.Whole:
		home, ours = guest.TestSource(u.path), true
	case forTests.Native:
		context.BuildTags = nil
	case !ours:
		home, _ = fs.Sub(l.src, u.path)
	}
	if err := l.parse(u, context, home, change); err != nil {
		return err
	}
	theirs := len(u.files)
	patches := []fs.FS{guest.Patch(u.path)}
	if forTests.Reason != "" {
		patches = append(patches, guest.TestPatch(u.path))
	}
	for _, patch := range patches {
		before := len(u.files)
		if err := l.parse(u, context, patch, guest.Replacement{Omit: forTests.Undo}); err != nil {
			return err
		}
		u.supersede(before)
	}
	if len(u.files) == 0 {
		return diag.Errorf(diag.BuildLoad, "package %s is not available in a kernel", u.path).Fix(useOther)
	}
	if ours || change.Reason != "" {
		u.replace(change, theirs)
	}
	if u.path == l.subject {
		if err := l.parseTests(u, u.files[0].Name.Name); err != nil {
			return err
		}
	}
	return u.link(func(path string) *unit {
		if slices.Contains(change.Absent, path) {
			path = "internal/absent/" + path
		}
		return l.importFrom(u.path, path)
	})
}

// importFrom resolves an import in a package of the library.
func (l *library) importFrom(from, path string) *unit {
	if first, _, _ := strings.Cut(path, "/"); strings.Contains(first, ".") && !strings.HasPrefix(path, guest.Module+"/") {
		path = "vendor/" + path
	}
	if l.subject != "" && l.closesCycle(from, path) {
		return &unit{err: diag.Errorf(diag.BuildLoad, "in a kernel, the tests inside package %s make an import cycle", l.subject).
			Fix("run them with go test")}
	}
	return l.get(path)
}

// parse adds to u the files in dir that are part of a kernel's build.
func (l *library) parse(u *unit, context build.Context, dir fs.FS, change guest.Replacement) error {
	if dir == nil {
		return nil
	}
	// Files of the runtime are named for what stack traces call it.
	prefix := u.path
	if prefix == RuntimePath {
		prefix = "runtime"
	}
	entries, _ := fs.ReadDir(dir, ".") // a missing directory has no files
	var sources []sourceFile
	for _, e := range entries {
		if !strings.HasSuffix(e.Name(), ".go") || strings.HasSuffix(e.Name(), "_test.go") || slices.Contains(change.Omit, e.Name()) {
			continue
		}
		text, ok, err := selectFile(context, e.Name(), func() ([]byte, error) { return fs.ReadFile(dir, e.Name()) })
		if err != nil {
			return diag.Errorf(diag.BuildLoad, "reading package %s: %v", u.path, err)
		}
		if ok && change.Rewrite != nil {
			text = []byte(strings.NewReplacer(change.Rewrite...).Replace(string(text)))
		}
		if ok {
			sources = append(sources, sourceFile{path.Join(prefix, e.Name()), text})
		}
	}
	return u.parse(sources)
}

// selectFile applies build constraints. It reads the file only if its name passes.
func selectFile(c build.Context, name string, read func() ([]byte, error)) (text []byte, ok bool, err error) {
	c.OpenFile = func(string) (io.ReadCloser, error) {
		text, err = read()
		return io.NopCloser(bytes.NewReader(text)), err
	}
	ok, err = c.MatchFile("", name)
	return text, ok, err
}
