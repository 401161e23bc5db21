package typelib

import (
	"slices"
	"strconv"

	"github.com/cordon/cordon/kernel/internal/exposed"
)

// A member is a field or method of some value.
type member struct {
	owner   Type
	name    string
	index   int
	p       any  // points to the value, or to a copy
	pointer bool // the caller gave p
}

func (m member) fail(kind error, cause string) error {
	return &failure{kind, m.owner.String() + "." + m.name, cause}
}

// find looks for a member of v. index gives its place in a type, or -1.
func find(v any, name string, index func(*exposed.Type) int) (member, error) {
	n, pointer := accessors().Which(v)
	if n < 0 {
		return member{}, &failure{ErrNotExposed, describe(v), ""}
	}
	m := member{owner: Type{n + 1}, name: name, p: accessors().Address(v), pointer: pointer}
	m.index = index(m.owner.describe())
	if m.index < 0 {
		return m, m.fail(ErrNoMember, "")
	}
	if m.p == nil {
		return m, m.fail(ErrReceiver, "")
	}
	return m, nil
}

func findField(v any, name string) (member, error) {
	return find(v, name, func(t *exposed.Type) int {
		return slices.IndexFunc(t.Fields, func(f exposed.Field) bool { return f.Name == name })
	})
}

// Get returns a field of v, which is an exposed struct or a pointer to one.
func Get(v any, field string) (any, error) {
	m, err := findField(v, field)
	if err != nil {
		return nil, err
	}
	return accessors().Get(m.p, m.index), nil
}

// Set assigns x to a field of the exposed struct that p points to. Nothing is
// converted: x must have the field's very type, or implement it, or be a nil that it can hold.
func Set(p any, field string, x any) error {
	m, err := findField(p, field)
	switch {
	case err != nil:
		return err
	case !m.pointer:
		return m.fail(ErrReceiver, "")
	case !accessors().Set(m.p, m.index, x):
		return m.fail(ErrMismatch, "it is "+spell(m.owner.describe().Fields[m.index].Type)+", not "+describe(x))
	}
	return nil
}

// Call calls a method of v, and returns all its results, an error of its own
// among them. Arguments must fit as for [Set]; a variadic parameter takes a slice.
// If the method panics, the error is [ErrPanic].
func Call(v any, method string, args ...any) (results []any, err error) {
	m, err := find(v, method, func(t *exposed.Type) int {
		return slices.IndexFunc(t.Methods, func(m exposed.Method) bool { return m.Name == method })
	})
	if err != nil {
		return nil, err
	}
	desc := m.owner.describe().Methods[m.index]
	if desc.Pointer && !m.pointer {
		return nil, m.fail(ErrReceiver, "")
	}
	if len(args) != len(desc.Params) {
		return nil, m.fail(ErrMismatch, "the number of arguments is "+strconv.Itoa(len(desc.Params))+", not "+strconv.Itoa(len(args)))
	}
	defer func() {
		switch v := recover().(type) {
		case nil:
		case error:
			err = m.fail(ErrPanic, v.Error())
		case string:
			err = m.fail(ErrPanic, v)
		default:
			err = m.fail(ErrPanic, "a value of type "+describe(v))
		}
	}()
	results, i := accessors().Call(m.p, m.index, args)
	if i >= 0 {
		return nil, m.fail(ErrMismatch, "argument "+strconv.Itoa(i+1)+" is "+spell(desc.Params[i])+", not "+describe(args[i]))
	}
	return results, nil
}
