package boundary

import (
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// A source is the text of the entry package.
//
// It spells no type but the basic ones. Each other has an alias that is put
// straight into the package's scope, so the text can use types that are
// unexported, internal, or made by the generator.
type source struct {
	decls   []string
	imports map[string]string // by path
	aliases typeutil.Map      // a type's index in aliased
	aliased []types.Type
	names   int
	written map[string]bool // helpers
}

// name returns a new identifier. Those of variables and parameters have no underscore.
func (s *source) name(hint string) string {
	s.names++
	return fmt.Sprintf("%s_%d", hint, s.names)
}

// pkg imports a package, and returns its local name.
func (s *source) pkg(path string) string {
	if s.imports == nil {
		s.imports = map[string]string{}
	}
	if s.imports[path] == "" {
		s.imports[path] = s.name("pkg")
	}
	return s.imports[path]
}

// typ returns an identifier for t.
func (s *source) typ(t types.Type) string {
	t = types.Unalias(t)
	if basic, ok := t.(*types.Basic); ok && basic.Kind() != types.UnsafePointer {
		return basic.Name()
	}
	i, ok := s.aliases.At(t).(int)
	if !ok {
		i = len(s.aliased)
		s.aliases.Set(t, i)
		s.aliased = append(s.aliased, t)
	}
	return aliasName(i)
}

func aliasName(i int) string { return fmt.Sprintf("T%d", i) }

// declare puts the aliases into the package, before it is type-checked.
func (s *source) declare(pkg *types.Package) {
	for i, t := range s.aliased {
		obj := types.NewTypeName(token.NoPos, pkg, aliasName(i), nil)
		types.NewAlias(obj, t)
		pkg.Scope().Insert(obj)
	}
}

// decl adds a declaration.
func (s *source) decl(format string, args ...any) {
	s.decls = append(s.decls, fmt.Sprintf(format, args...))
}

// helper returns the name of a function that there is only one of, and writes
// it the first time. text returns what follows the name.
func (s *source) helper(name string, text func() string) string {
	if s.written == nil {
		s.written = map[string]bool{}
	}
	if !s.written[name] {
		s.written[name] = true
		s.decl("func %s%s", name, text())
	}
	return name
}

func (s *source) text() string {
	var b strings.Builder
	b.WriteString("package entry\n\n")
	for _, path := range slices.Sorted(maps.Keys(s.imports)) {
		fmt.Fprintf(&b, "import %s %q\n", s.imports[path], path)
	}
	for _, decl := range s.decls {
		b.WriteString("\n" + decl + "\n")
	}
	return b.String()
}

// list joins the spelling of each variable with commas.
func list(vars []*types.Var, spell func(i int, t types.Type) string) string {
	return strings.Join(each(vars, spell), ", ")
}

func each(vars []*types.Var, spell func(i int, t types.Type) string) []string {
	parts := make([]string, len(vars))
	for i, v := range vars {
		parts[i] = spell(i, v.Type())
	}
	return parts
}
