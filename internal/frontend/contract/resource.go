package contract

import (
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

// resolveResources turns the names in each resource directive into numbers.
func (r *reader) resolveResources(svc *Service) {
	for _, b := range svc.Bindings {
		d := b.Leaf().resource
		if d == nil {
			continue
		}
		template := d.args[0]
		if !strings.ContainsAny(template, "{}:") {
			template = "{" + template + "}"
		}
		if strings.ContainsAny(placeholder.ReplaceAllString(template, ""), "{}") {
			r.usage(d, "the braces of %s do not match", template)
			continue
		}
		// Taken alone, a sub-service lacks the parameters of the way to it.
		partial := r.isSub(svc)
		b.Resource = placeholder.ReplaceAllStringFunc(template, func(name string) string {
			return r.resolve(d, b, strings.Split(name[1:len(name)-1], "."), partial)
		})
	}
}

// resolve returns the placeholder for a parameter, or a field of one. The
// parameter is the method's own, or else that of the nearest method on the way to it.
func (r *reader) resolve(d *directive, b *Binding, path []string, partial bool) string {
	params, index := b.Params(), -1
	var names []string
	for i, p := range params {
		if p.Name() == "" || p.Name() == "_" {
			continue
		}
		names = append(names, p.Name())
		if p.Name() == path[0] {
			index = i
		}
	}
	if index < 0 {
		if !partial {
			err := r.Errorf(d.pos, "%s has no parameter named %q", b.Leaf().Func.Name(), path[0])
			err.Fix("give the parameters names")
			if len(names) > 0 {
				suggest(err, path[0], names)
			}
		}
		return ""
	}
	t := params[index].Type()
	for _, name := range path[1:] {
		field := exportedField(t, name)
		if field == nil {
			r.Errorf(d.pos, "%s has no exported field named %q", TypeString(t), name).Fix("name a field of a struct")
			return ""
		}
		t = field.Type()
	}
	if !printable(t) {
		r.Errorf(d.pos, "the resource %s has type %s", strings.Join(path, "."), TypeString(t)).
			Fix("name a string, an integer, a boolean or an array of bytes")
	}
	return "{" + strings.Join(append([]string{strconv.Itoa(index)}, path[1:]...), ".") + "}"
}

func exportedField(t types.Type, name string) *types.Var {
	if s, ok := t.Underlying().(*types.Struct); ok {
		for f := range s.Fields() {
			if f.Exported() && f.Name() == name {
				return f
			}
		}
	}
	return nil
}

func printable(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Info()&(types.IsString|types.IsInteger|types.IsBoolean) != 0
	case *types.Array:
		return types.Identical(u.Elem().Underlying(), types.Typ[types.Byte])
	}
	return false
}

func (r *reader) isSub(sub *Service) bool {
	return slices.ContainsFunc(r.set.Services, func(svc *Service) bool {
		return slices.ContainsFunc(svc.Methods, func(m *Method) bool { return m.Sub == sub })
	})
}
