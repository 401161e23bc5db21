package load

import (
	"bytes"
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
	"github.com/cordon/cordon/internal/frontend/guest"
)

// A library holds the packages that do not depend on the plugin: one
// toolchain's standard library, the SDK and the runtime. It is safe for concurrent use.
type library struct {
	version string
	src     fs.FS // GOROOT/src
	srcDir  string
	context build.Context
	fset    *token.FileSet

	mu    sync.Mutex
	units map[string]*unit
}

// libraries holds a *library for each toolchain that this process has used.
var libraries sync.Map

func libraryOf(t toolchain) *library {
	dir := filepath.Join(t.root, "src")
	l := &library{
		version: t.language(), src: os.DirFS(dir), srcDir: dir, fset: token.NewFileSet(), units: map[string]*unit{},
		context: build.Context{GOOS: goos, GOARCH: goarch, Compiler: "gc", BuildTags: buildTags},
	}
	minor, _ := strconv.Atoi(strings.TrimPrefix(l.version, "go1."))
	for i := range minor {
		l.context.ReleaseTags = append(l.context.ReleaseTags, "go1."+strconv.Itoa(i+1))
	}
	known, _ := libraries.LoadOrStore(t, l)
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
	change := guest.Replacements[u.path]
	home, ours := guest.Embedded(u.path)
	if !ours {
		home, _ = fs.Sub(l.src, u.path)
	}
	if err := l.parse(u, home, change.Omit); err != nil {
		return err
	}
	theirs := len(u.files)
	if err := l.parse(u, guest.Patch(u.path), nil); err != nil {
		return err
	}
	if len(u.files) == 0 {
		return diag.Errorf(diag.BuildLoad, "package %s is not available in a kernel", u.path).Fix(useOther)
	}
	if ours || change.Reason != "" {
		u.replace(change, theirs)
	}
	return u.link(func(path string) *unit {
		if slices.Contains(change.Absent, path) {
			path = "internal/absent/" + path
		}
		if first, _, _ := strings.Cut(path, "/"); strings.Contains(first, ".") && !strings.HasPrefix(path, guest.Module+"/") {
			path = "vendor/" + path
		}
		return l.get(path)
	})
}

// parse adds to u the files in dir that are part of a kernel's build.
func (l *library) parse(u *unit, dir fs.FS, omit []string) error {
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
		if !strings.HasSuffix(e.Name(), ".go") || strings.HasSuffix(e.Name(), "_test.go") || slices.Contains(omit, e.Name()) {
			continue
		}
		text, ok, err := selectFile(l.context, e.Name(), func() ([]byte, error) { return fs.ReadFile(dir, e.Name()) })
		if err != nil {
			return diag.Errorf(diag.BuildLoad, "reading package %s: %v", u.path, err)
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
