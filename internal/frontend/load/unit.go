package load

import (
	"bytes"
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cordon/cordon/internal/diag"
)

// maxErrors bounds the errors reported for one package.
const maxErrors = 20

// A unit is a parsed and checked package. It does not change once it is done,
// so programs can share the library's.
type unit struct {
	path               string
	version            string // of the language, such as go1.26
	library, generated bool
	tolerant           bool // it holds tests of the library, which may name what a replacement lacks
	fset               *token.FileSet
	declare            func(*types.Package)

	done chan struct{} // closed when the rest is set; nil if nothing runs behind
	err  error

	files        []*ast.File
	imports      []*unit
	types        *types.Package
	info         *types.Info
	initializers []*Initializer
	directives   map[token.Pos][]Directive // by the position of a declared name
	stray        []Directive
	refused      map[token.Pos]*refusal // likewise
	// damaged says that some declarations did not type-check. That is tolerated
	// in the library and in cgo, and tolerated lists the errors.
	damaged   bool
	tolerated []types.Error
}

// A sourceFile is a file's text and the name that kernels and errors give it.
type sourceFile struct {
	name string
	text []byte
}

// start runs load behind. wait returns its result.
func (u *unit) start(load func() error) *unit {
	u.done = make(chan struct{})
	go func() {
		defer close(u.done)
		defer func() {
			if r := recover(); r != nil {
				u.err = diag.Errorf(diag.Internal, "checking %s: %v", u.path, r)
			}
		}()
		u.err = load()
	}()
	return u
}

func (u *unit) wait() error {
	if u.done != nil {
		<-u.done
	}
	return u.err
}

func (u *unit) errorAt(code diag.Code, pos token.Pos, format string, args ...any) *diag.Error {
	return diag.Errorf(code, format, args...).At(relative(u.fset.Position(pos)).String())
}

// parse adds files to u.
func (u *unit) parse(sources []sourceFile) error {
	files, errs := make([]*ast.File, len(sources)), make([]error, len(sources))
	var wg sync.WaitGroup
	for i, src := range sources {
		wg.Go(func() {
			mode := parser.SkipObjectResolution
			if !u.library || hasDirective(src.text) || strings.HasSuffix(src.name, "_test.go") {
				mode |= parser.ParseComments
			}
			files[i], errs[i] = parser.ParseFile(u.fset, src.name, src.text, mode)
		})
	}
	wg.Wait()
	var list diag.List
	for i, err := range errs {
		found, _ := errors.AsType[scanner.ErrorList](err)
		for _, e := range u.dropGenericMethods(files[i], found) {
			list = append(list, diag.Errorf(diag.BuildSyntax, "%s", e.Msg).At(relative(e.Pos).String()))
		}
	}
	u.files = append(u.files, files...)
	return blameOwnRelease(list[:min(len(list), maxErrors)], u.version).Err()
}

func hasDirective(text []byte) bool {
	return slices.ContainsFunc([]string{directivePrefix, linknamePrefix, embedPrefix}, func(prefix string) bool {
		return bytes.Contains(text, []byte(prefix))
	})
}

func importPath(spec *ast.ImportSpec) string {
	path, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
	return path
}

// link waits for u's imports, which resolve starts, and then checks u.
func (u *unit) link(resolve func(path string) *unit) error {
	imports, places := map[string]*unit{}, map[string]token.Pos{}
	for _, f := range u.files {
		for _, spec := range f.Imports {
			if path := importPath(spec); imports[path] == nil && path != "unsafe" && path != "C" {
				imports[path], places[path] = resolve(path), spec.Path.Pos()
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(imports)) {
		err := imports[path].wait()
		if e, ok := err.(*diag.Error); ok && e.Pos == "" { //nolint:errorlint // a List must stay whole
			placed := *e
			err = placed.At(relative(u.fset.Position(places[path])).String())
		}
		if err != nil {
			return err
		}
		u.imports = append(u.imports, imports[path])
	}
	return u.check(importer(imports))
}

type importer map[string]*unit

func (m importer) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	return m[path].types, nil
}

func (u *unit) check(imports importer) error {
	u.types = types.NewPackage(u.path, u.files[0].Name.Name)
	if u.declare != nil {
		u.declare(u.types)
	}
	if !u.library {
		u.flattenChains()
	}
	// Growing these maps would take a fifth of the time, so guess their sizes.
	size := 0
	for _, f := range u.files {
		f.GoVersion = readable(f.GoVersion)
		for _, decl := range f.Decls {
			size += int(decl.End() - decl.Pos())
		}
	}
	u.info = &types.Info{
		Types:        make(map[ast.Expr]types.TypeAndValue, size/12),
		Defs:         make(map[*ast.Ident]types.Object, size/120),
		Uses:         make(map[*ast.Ident]types.Object, size/25),
		Implicits:    map[ast.Node]types.Object{},
		Instances:    map[*ast.Ident]types.Instance{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		FileVersions: map[*ast.File]string{},
	}
	var errs []types.Error
	config := types.Config{
		GoVersion: readable(u.version), Importer: imports, FakeImportC: true, Sizes: Sizes,
		Error: func(err error) {
			if e, ok := errors.AsType[types.Error](err); ok {
				errs = append(errs, e)
			}
		},
	}
	_ = types.NewChecker(&config, u.fset, u.types, u.info).Files(u.files) // Error has them all

	if cgo := slices.ContainsFunc(u.files, usesCgo); cgo || u.tolerant || u.library && !u.generated {
		u.tolerate(errs)
		u.damaged = u.damaged || cgo
	} else if len(errs) > 0 {
		return u.typeErrors(errs)
	}
	u.damaged = u.damaged || !u.library && u.usesDamage()
	u.findDirectives()
	u.adjustSyntax()
	u.findRefusals()
	u.findInitializers()
	return nil
}

// adjustSyntax rewrites what go/ssa would not build as Go's compiler does.
func (u *unit) adjustSyntax() {
	for _, f := range u.files {
		ast.Inspect(f, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.BinaryExpr:
				u.dropDeadOperand(n)
			case *ast.IfStmt:
				u.dropDeadArm(n)
			case *ast.UnaryExpr:
				u.convertAddress(n)
			case *ast.IndexExpr:
				u.swapIndexOperands(n)
			}
			return true
		})
	}
}

func (u *unit) typeErrors(errs []types.Error) error {
	var list diag.List
	for _, e := range errs {
		if detail, ok := strings.CutPrefix(e.Msg, "\t"); ok && len(list) > 0 {
			list[len(list)-1].Message += " (" + relative(u.fset.Position(e.Pos)).String() + ": " + detail + ")"
			continue
		}
		message := strings.NewReplacer("\n\t\t", "; ", "\n\t", "; ").Replace(e.Msg)
		list = append(list, u.errorAt(diag.BuildType, e.Pos, "%s", message))
	}
	return blameOwnRelease(list[:min(len(list), maxErrors)], u.version)
}

func (u *unit) fileAt(pos token.Pos) *ast.File {
	for _, f := range u.files {
		if f.FileStart <= pos && pos <= f.FileEnd {
			return f
		}
	}
	return nil
}

// varSpecs returns the specifications in decl, if it declares variables.
func varSpecs(decl ast.Decl) (specs []*ast.ValueSpec) {
	if gen, ok := decl.(*ast.GenDecl); ok && gen.Tok == token.VAR {
		for _, spec := range gen.Specs {
			specs = append(specs, spec.(*ast.ValueSpec))
		}
	}
	return specs
}

// funcKey returns F for a function and T.M for a method.
func funcKey(decl *ast.FuncDecl) string {
	if decl.Recv == nil || len(decl.Recv.List) == 0 {
		return decl.Name.Name
	}
	for n := range ast.Preorder(decl.Recv.List[0].Type) {
		if id, ok := n.(*ast.Ident); ok {
			return id.Name + "." + decl.Name.Name
		}
	}
	return decl.Name.Name
}
