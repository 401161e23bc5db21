package load

import (
	"bytes"
	"context"
	"errors"
	"go/ast"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/diag"
)

// loadTarget returns the plugin's package, checked, and the library that it uses.
func loadTarget(ctx context.Context, fset *token.FileSet, target string, opts []Option) (*unit, *library, error) {
	info, err := os.Stat(target)
	if err != nil {
		return nil, nil, unreadable(target, err)
	}
	abs, err := filepath.Abs(target)
	switch {
	case err != nil:
		return nil, nil, unreadable(target, err)
	case info.IsDir():
		return loadListed(ctx, fset, abs, ".", opts)
	case !strings.HasSuffix(target, ".go"):
		return nil, nil, diag.Errorf(diag.BuildLoad, "%s is not Go source", target).Fix("name a package's directory or one .go file")
	}
	text, err := os.ReadFile(target)
	if err != nil {
		return nil, nil, unreadable(target, err)
	}
	t, err := findToolchain(ctx, "", opts...)
	if err != nil {
		return nil, nil, err
	}
	u := &unit{fset: fset, version: t.language()}
	if err := u.parse([]sourceFile{{filepath.Base(target), text}}); err != nil {
		return nil, nil, err
	}
	lib := libraryOf(t)
	foreign := func(spec *ast.ImportSpec) bool { return importPath(spec) != "C" && !lib.offers(importPath(spec)) }
	if slices.ContainsFunc(u.files[0].Imports, foreign) || bytes.Contains(text, []byte(embedPrefix)) {
		return loadListed(ctx, fset, filepath.Dir(abs), abs, opts)
	}
	// The file needs nothing that only the go command knows.
	lib.get(RuntimePath)
	u.path = lonePath(lib, u.files[0].Name.Name)
	return u, lib, u.link(lib.get)
}

// lonePath returns the import path of a single file's package.
func lonePath(lib *library, name string) string {
	if lib.offers(name) {
		return "plugin/" + name
	}
	return name
}

func unreadable(name string, err error) error {
	cause := err
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		cause = e.Err
	}
	e := diag.Errorf(diag.BuildLoad, "cannot read %s: %v", name, cause)
	e.Cause = err
	return e
}
