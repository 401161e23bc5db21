// Package typelib is safe reflection for plugins.
//
// It sees the types that are marked //cordon:expose, and of those only the
// exported fields and methods that they declare themselves. [Types], [Find] and
// [Implementing] find a [Type]; [Get], [Set] and [Call] work on a value of one.
// Mistakes are errors, never panics. It needs neither package reflect nor a capability.
//
// Under go test no directive can be seen: name the types with kerneltest.Expose.
package typelib

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon/cordon/kernel/internal/exposed"
)

// Every error of this package wraps one of these.
var (
	ErrNotExposed = errors.New("not an exposed type")
	ErrAmbiguous  = errors.New("ambiguous name")
	ErrNoMember   = errors.New("no such member")
	ErrReceiver   = errors.New("needs a pointer that is not nil")
	ErrMismatch   = errors.New("wrong type")
	ErrPanic      = errors.New("the method panicked")
)

type failure struct {
	kind           error
	subject, cause string
}

func (f *failure) Unwrap() error { return f.kind }

func (f *failure) Error() string {
	text := "typelib: " + f.subject + ": " + f.kind.Error()
	if f.cause != "" {
		text += ": " + f.cause
	}
	return text
}

// A Type is an exposed type. Types are equal if they stand for the same one. The
// zero Type has no name and no members.
type Type struct {
	n int // one more than its number
}

// A Field is an exported field of a struct.
type Field struct {
	Name string
	// Type is spelled as package reflect does.
	Type string
	Tag  Tag
}

// A Method is an exported method.
type Method struct {
	Name string
	// Params and Results are types, spelled as package reflect does. A variadic parameter is its slice.
	Params, Results []string
}

// Types returns every exposed type of the plugin and its dependencies, by package path and then name.
func Types() []Type {
	all := make([]Type, len(descriptions()))
	for i := range all {
		all[i] = Type{i + 1}
	}
	slices.SortFunc(all, func(a, b Type) int {
		return cmp.Or(cmp.Compare(a.PkgPath(), b.PkgPath()), cmp.Compare(a.Name(), b.Name()))
	})
	return all
}

// Find returns the one type with a name such as "Circle", "shapes.Circle" or "example.com/shapes.Circle".
func Find(name string) (Type, error) {
	var found []string
	var last Type
	for _, t := range Types() {
		full := t.PkgPath() + "." + t.Name()
		if name == full {
			return t, nil
		}
		if name == t.Name() || name == t.String() {
			found, last = append(found, full), t
		}
	}
	switch len(found) {
	case 0:
		return Type{}, &failure{ErrNotExposed, strconv.Quote(name), ""}
	case 1:
		return last, nil
	}
	return Type{}, &failure{ErrAmbiguous, strconv.Quote(name), strings.Join(found, " or ")}
}

// Implementing returns the types for which [Type.New] gives an I, in the order of [Types].
func Implementing[I any]() []Type {
	return slices.DeleteFunc(Types(), func(t Type) bool {
		_, ok := t.describe().Witness.(I)
		return !ok
	})
}

// Of returns the type that v has or points to.
func Of(v any) (Type, error) {
	n, _ := accessors().Which(v)
	if n < 0 {
		return Type{}, &failure{ErrNotExposed, describe(v), ""}
	}
	return Type{n + 1}, nil
}

func (t Type) describe() *exposed.Type {
	if t.n == 0 {
		return &exposed.Type{}
	}
	return &descriptions()[t.n-1]
}

// Name returns the name that the type was declared with.
func (t Type) Name() string { return t.describe().Name }

// PkgPath returns the import path of the type's package.
func (t Type) PkgPath() string { return t.describe().PkgPath }

// String returns the type's name, after that of its package.
func (t Type) String() string { return spell(t.describe().Witness) }

// New returns a pointer to a new zero value of the type, or nil for the zero Type.
func (t Type) New() any {
	if t.n == 0 {
		return nil
	}
	return accessors().New(t.n - 1)
}

// Fields returns the exported fields, in their order. An embedded struct is one field.
func (t Type) Fields() (fields []Field) {
	for _, f := range t.describe().Fields {
		fields = append(fields, Field{f.Name, spell(f.Type), Tag(f.Tag)})
	}
	return fields
}

// Methods returns the exported methods that are declared on the type or its pointer, by name.
func (t Type) Methods() (methods []Method) {
	spellAll := func(types []exposed.Witness) (names []string) {
		for _, w := range types {
			names = append(names, spell(w))
		}
		return names
	}
	for _, m := range t.describe().Methods {
		methods = append(methods, Method{m.Name, spellAll(m.Params), spellAll(m.Results)})
	}
	return methods
}

func spell(w exposed.Witness) string {
	if w == nil {
		return ""
	}
	return typeName(w)[len("*"):]
}

func describe(v any) string {
	if v == nil {
		return "nil"
	}
	return typeName(v)
}
