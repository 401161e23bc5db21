// Package exposed is what package typelib asks of the accessors that the
// compiler generates for the types marked //cordon:expose.
package exposed

// Accessors reaches the exposed types, and their members, by number. It is an
// interface so that a kernel links only the accessors that it invokes.
type Accessors interface {
	// Types describes every exposed type.
	Types() []Type
	// Which returns the number of the type that v has or points to, or -1.
	Which(v any) (t int, pointer bool)
	// Address returns v if it is a pointer, or else a pointer to a copy. It
	// returns nil for a nil pointer.
	Address(v any) any
	// New returns a pointer to a zero value.
	New(t int) any
	// Get returns a field of what p points to.
	Get(p any, field int) any
	// Set assigns to a field, and reports whether x fits it.
	Set(p any, field int, x any) bool
	// Call calls a method with the right number of arguments. misfit is the index
	// of an argument that does not fit, or -1.
	Call(p any, method int, args []any) (results []any, misfit int)
}

// A Type describes an exposed type. A Witness stands for a type T, and is a nil *T.
type (
	Type struct {
		PkgPath, Name string
		Witness       Witness
		Fields        []Field
		Methods       []Method // by name
	}
	Witness any
)

// A Field is an exported field.
type Field struct {
	Name, Tag string
	Type      Witness
}

// A Method is an exported method.
type Method struct {
	Name            string
	Pointer         bool // its receiver is one
	Params, Results []Witness
}

// As returns x as a T, if it is one or is nil and T has a nil.
func As[T any](x any, hasNil bool) (T, bool) {
	v, ok := x.(T)
	return v, ok || x == nil && hasNil
}
