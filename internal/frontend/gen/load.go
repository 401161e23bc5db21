package gen

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/frontend/contract"
	"github.com/cordon/cordon/internal/frontend/load"
)

// The SDK, and the runtime that it imports, have directives that only the compiler reads.
const (
	sdkPath   = "github.com/cordon/cordon/kernel/"
	guestPath = "github.com/cordon/cordon/internal/guest/"
)

type program struct {
	dir   string
	fset  *token.FileSet
	roots []*packages.Package
}

// loadProgram type-checks packages as a kernel sees them: under the build tag cordon, and the user's.
func loadProgram(ctx context.Context, dir, pattern string, opts []load.Option) (*program, error) {
	if _, err := exec.LookPath("go"); err != nil {
		return nil, diag.Errorf(diag.BuildToolchain, "there is no go command on the PATH").Fix("install Go")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, diag.Errorf(diag.BuildLoad, "%v", err)
	}
	p := &program{dir: dir, fset: token.NewFileSet()}
	cfg := &packages.Config{Context: ctx, Dir: dir, Fset: p.fset, Mode: packages.NeedFiles}
	// A directory needs no leading dot, and may be in another module.
	target := pattern
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	if info, err := os.Stat(target); err == nil && info.IsDir() {
		cfg.Dir, pattern = target, "."
	} else if err == nil {
		return nil, diag.Errorf(diag.BuildLoad, "%s is a file", pattern).Fix("name the directory of its package")
	}
	tags, err := load.Tags(ctx, cfg.Dir, opts...)
	if err != nil {
		return nil, err
	}
	cfg.BuildFlags = []string{"-tags=" + strings.Join(append(tags, "cordon"), ",")}

	// Earlier glue may be too broken for its build constraint to be read.
	found, err := packages.Load(cfg, pattern)
	if err != nil {
		return nil, loadError(err.Error())
	}
	cfg.Overlay = map[string][]byte{}
	for _, pkg := range found {
		path := filepath.Join(pkg.Dir, FileName)
		if _, err := os.Stat(path); err == nil && pkg.Dir != "" {
			cfg.Overlay[path] = []byte(header + "package p\n")
		}
	}

	cfg.Mode = packages.LoadAllSyntax | packages.NeedModule
	cfg.ParseFile = func(fset *token.FileSet, name string, src []byte) (*ast.File, error) {
		return parser.ParseFile(fset, name, src, parser.ParseComments|parser.SkipObjectResolution)
	}
	if p.roots, err = packages.Load(cfg, pattern); err != nil {
		return nil, loadError(err.Error())
	}
	for pkg := range packages.Postorder(p.roots) {
		pkg.Errors = slices.DeleteFunc(pkg.Errors, func(e packages.Error) bool { return p.isVersionSkew(pkg, e) })
		if errs := p.problems(pkg); len(errs) > 0 && !strings.HasPrefix(pkg.PkgPath, guestPath) {
			return nil, errs
		}
	}
	return p, nil
}

// isVersionSkew reports whether e says only that the toolchain is later than the one that
// go/packages takes it for: the one that built this program, or the first on the PATH.
func (p *program) isVersionSkew(pkg *packages.Package, e packages.Error) bool {
	standard := pkg.Module == nil && !slices.Contains(p.roots, pkg)
	return standard && e.Kind != packages.ListError ||
		strings.Contains(e.Msg, "requires newer Go version") || strings.Contains(e.Msg, "of the source-processing packages")
}

// sources returns root and the packages beneath it that may hold contracts.
func sources(root *packages.Package) (all []contract.Package) {
	for pkg := range packages.Postorder([]*packages.Package{root}) {
		if pkg == root || pkg.Module != nil && !strings.HasPrefix(pkg.PkgPath, guestPath) && !strings.HasPrefix(pkg.PkgPath+"/", sdkPath) {
			all = append(all, contract.Package{Files: pkg.Syntax, Types: pkg.Types, Info: pkg.TypesInfo})
		}
	}
	return all
}

// problems returns a package's errors of the first kind that it has, since the others follow from them.
func (p *program) problems(pkg *packages.Package) diag.List {
	codes := map[packages.ErrorKind]diag.Code{packages.ParseError: diag.BuildSyntax, packages.TypeError: diag.BuildType}
	for _, kind := range []packages.ErrorKind{packages.ParseError, packages.ListError, packages.UnknownError, packages.TypeError} {
		var errs diag.List
		for _, e := range pkg.Errors {
			if e.Kind != kind {
				continue
			}
			err := loadError(e.Msg)
			if e.Pos != "-" {
				err.Pos = p.relative(e.Pos)
			}
			if code, ok := codes[kind]; ok {
				err.Code = code
			}
			if strings.HasPrefix(e.Msg, "undefined: ") && (strings.HasSuffix(e.Msg, "Bindings") || strings.HasSuffix(e.Msg, "Client")) {
				err.Remedy = "code that uses the generated glue is for hosts, so give its file the constraint //go:build !cordon"
			}
			errs = append(errs, err)
		}
		if len(errs) > 0 {
			return errs
		}
	}
	return nil
}

// loadError makes one line of a message of the go command.
func loadError(message string) *diag.Error {
	if _, stderr, ok := strings.Cut(message, "stderr: "); ok {
		message = stderr
	}
	return diag.Errorf(diag.BuildLoad, "%s", strings.Join(strings.Fields(message), " "))
}
