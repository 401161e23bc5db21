package contract

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// A Signature is a function's type as the boundary sees it.
type Signature struct {
	Func *types.Func
	// Context reports a leading context.Context, which each side supplies for
	// itself. Fails reports a final error. Params and Results omit them.
	Context, Fails  bool
	Params, Results []*types.Var
	// Variadic reports that the last parameter, a slice, is written with dots.
	Variadic bool
}

// Split takes a function's signature apart.
func Split(fn *types.Func) Signature {
	sig := fn.Signature()
	s := Signature{
		Func:     fn,
		Params:   slices.Collect(sig.Params().Variables()),
		Results:  slices.Collect(sig.Results().Variables()),
		Variadic: sig.Variadic(),
	}
	if len(s.Params) > 0 && isNamed(s.Params[0].Type(), "context", "Context") {
		s.Context, s.Params = true, s.Params[1:]
	}
	if n := len(s.Results); n > 0 && isError(s.Results[n-1].Type()) {
		s.Fails, s.Results = true, s.Results[:n-1]
	}
	return s
}

// A Refusal says which part of a signature cannot cross, and what to do about it.
type Refusal struct {
	Message, Remedy string
}

// Check returns the first parameter or result that cannot cross, or nil.
func (s Signature) Check() *Refusal {
	c := crossing{seen: map[types.Type]bool{}}
	check := func(role string, vars []*types.Var, first int) *Refusal {
		for i, v := range vars {
			subject := fmt.Sprintf("%s %d", role, first+i)
			if v.Name() != "" && v.Name() != "_" {
				subject = role + " " + v.Name()
			}
			if bad := c.check(v.Type(), ""); bad != nil {
				return &Refusal{subject + " cannot cross the boundary: " + bad.Message, bad.Remedy}
			}
		}
		return nil
	}
	first := 1
	if s.Context {
		first++
	}
	if bad := check("parameter", s.Params, first); bad != nil {
		return bad
	}
	return check("result", s.Results, 1)
}

type crossing struct {
	seen map[types.Type]bool
}

// check examines a type, which is that of the named field if there is one.
func (c crossing) check(t types.Type, field string) *Refusal {
	t = types.Unalias(t)
	if c.seen[t] || IsTime(t) {
		return nil
	}
	c.seen[t] = true
	refuse := func(what, remedy string) *Refusal {
		if field == "" {
			return &Refusal{TypeString(t) + " " + what, remedy}
		}
		return &Refusal{fmt.Sprintf("in field %s, %s %s", field, TypeString(t), what), remedy}
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		if u.Kind() == types.Uintptr || u.Kind() == types.UnsafePointer {
			return refuse("is an address", "pass an id, such as a uint64")
		}
	case *types.Pointer:
		return c.check(u.Elem(), field)
	case *types.Slice:
		return c.check(u.Elem(), field)
	case *types.Array:
		return c.check(u.Elem(), field)
	case *types.Map:
		if bad := c.check(u.Key(), field); bad != nil {
			return bad
		}
		if !copiesEqual(u.Key()) {
			return refuse("has keys that a copy would not equal", "use keys without pointers, times or unexported fields")
		}
		return c.check(u.Elem(), field)
	case *types.Struct:
		for f := range u.Fields() {
			if inner, ok := indirect(f.Type()).Underlying().(*types.Struct); ok && f.Embedded() && !f.Exported() && hasExported(inner) {
				return refuse("embeds the unexported struct "+f.Name()+", whose fields would be lost", "export "+f.Name())
			}
			if !f.Exported() {
				continue
			}
			name := f.Name()
			if _, ok := t.(*types.Named); ok {
				name = TypeString(t) + "." + name
			} else if field != "" {
				name = field + "." + name
			}
			if bad := c.check(f.Type(), name); bad != nil {
				return bad
			}
		}
		if u.NumFields() > 0 && !hasExported(u) {
			return refuse("has no exported field, so nothing of it would arrive", "export its fields, or pass it as a string or bytes")
		}
	case *types.Signature:
		return refuse("is a function", "pass data, or make the function a method of a contract")
	case *types.Chan:
		return refuse("is a channel", "pass a slice, or make one call for each value")
	case *types.Interface:
		switch {
		case isError(t):
			return refuse("can only be the last result", "move it there, or pass its text")
		case isNamed(t, "context", "Context"):
			return refuse("can only be the first parameter", "move it there")
		}
		return refuse("is an interface", "use a concrete type")
	}
	return nil
}

// copiesEqual reports whether a map key keeps its identity when it is copied across.
func copiesEqual(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return true
	case *types.Array:
		return copiesEqual(u.Elem())
	case *types.Struct:
		for f := range u.Fields() {
			if !f.Exported() || !copiesEqual(f.Type()) {
				return false
			}
		}
		return true
	}
	return false
}

// allocates reports whether a result of type t needs the effect Allocates.
func allocates(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Info()&types.IsString != 0
	case *types.Array:
		return allocates(u.Elem())
	}
	return true
}

func hasExported(s *types.Struct) bool {
	return slices.ContainsFunc(slices.Collect(s.Fields()), (*types.Var).Exported)
}

func indirect(t types.Type) types.Type {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		return p.Elem()
	}
	return t
}

// IsTime reports whether t is time.Time, or a type defined from it.
func IsTime(t types.Type) bool {
	s, ok := t.Underlying().(*types.Struct)
	if !ok || s.NumFields() == 0 {
		return false
	}
	pkg := s.Field(0).Pkg()
	return pkg != nil && pkg.Path() == "time" && types.Identical(s, pkg.Scope().Lookup("Time").Type().Underlying())
}

func isError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }

func isNamed(t types.Type, path, name string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == name && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == path
}

// TypeString spells a type for a message, with package names rather than paths.
func TypeString(t types.Type) string {
	return strings.ReplaceAll(types.TypeString(t, (*types.Package).Name), "interface{}", "any")
}
