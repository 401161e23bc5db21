package boundary

import (
	"cmp"
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon/cordon/internal/frontend/contract"
	"github.com/cordon/cordon/internal/guest"
)

// lenientDecoder returns the name of a function that lays settings over a value of type t: see package lenient.
func (g *generator) lenientDecoder(t types.Type) string {
	name, ok := g.lenientDecoders.At(t).(string)
	if !ok {
		name = g.name("lay")
		g.lenientDecoders.Set(t, name)
		g.decl("func %s(v *%s.Value, to *%s) *%[2]s.Problem {\nreturn %[4]s\n}", name, g.pkg(guest.LenientPath), g.typ(t), g.layOver(t))
	}
	return name
}

// layOver returns the call that lays v over *to, of type t.
func (g *generator) layOver(t types.Type) string {
	call := func(name string, args ...string) string {
		return fmt.Sprintf("%s.%s(%s)", g.pkg(guest.LenientPath), name, strings.Join(args, ", "))
	}
	if name := leafDecoder(t); name != "" {
		return call(name, "v", "to")
	}
	if !bottomless(t) {
		switch u := t.Underlying().(type) {
		case *types.Pointer:
			return call("Pointer", "v", "to", g.lenientDecoder(u.Elem()))
		case *types.Slice:
			return call("Slice", "v", "to", g.lenientDecoder(u.Elem()))
		case *types.Array:
			return call("Array", "v", "to[:]", g.lenientDecoder(u.Elem()))
		case *types.Map:
			return call("Map", "v", "to", g.lenientDecoder(u.Key()), g.lenientDecoder(u.Elem()))
		case *types.Struct:
			fields, rest := g.configFields(t)
			return call("Struct", "v", fields, rest)
		}
	}
	return call("Unsettable", strconv.Quote(contract.TypeString(t)))
}

// leafDecoder returns the function of package lenient that decodes t by itself, or "".
func leafDecoder(t types.Type) string {
	if types.TypeString(types.Unalias(t), nil) == "time.Duration" {
		return "Duration"
	}
	if u, ok := t.Underlying().(*types.Interface); ok && u.Empty() {
		return "Any"
	}
	switch u, ok := t.Underlying().(*types.Basic); {
	case !ok || u.Kind() == types.Uintptr:
	case u.Info()&types.IsString != 0:
		return "String"
	case u.Info()&types.IsBoolean != 0:
		return "Bool"
	case u.Info()&types.IsUnsigned != 0:
		return "Uint"
	case u.Info()&types.IsInteger != 0:
		return "Int"
	case u.Info()&types.IsFloat != 0:
		return "Float"
	}
	return ""
}

// bottomless reports whether t is pointers and lists all the way down. A single value stands for a list of one, so decoding would never end.
func bottomless(t types.Type) bool {
	for seen := map[types.Type]bool{}; !seen[t]; t = parts(t)[0] {
		seen[t] = true
		switch t.Underlying().(type) {
		case *types.Pointer, *types.Slice, *types.Array:
		default:
			return false
		}
	}
	return true
}

// A holder is a struct whose fields are keys of one object: the struct that is being decoded, or one that is flattened into it.
type holder struct {
	typ types.Type
	// base is an expression, of type baseType, that has its fields. It is another struct's if this one's name is unexported.
	base     string
	baseType types.Type
	// prepare has the statements that make the pointers on the way to it.
	prepare string
	// promoted says that Traefik does not flatten it, so that its keys are only aliases.
	promoted bool
	outer    []types.Type
}

// configFields spells the fields of *to, a struct of type t, and the function that takes all other keys. Shallow fields come first.
func (g *generator) configFields(t types.Type) (list, rest string) {
	pkg := g.pkg(guest.LenientPath)
	list, rest = "[]"+pkg+".Field{\n", "nil"
	for queue := []holder{{typ: t, base: "to", baseType: t}}; len(queue) > 0; queue = queue[1:] {
		h := queue[0]
		s := h.typ.Underlying().(*types.Struct)
		for i := range s.NumFields() {
			f, tags := s.Field(i), readConfigTags(s, i)
			if tags.name == "-" {
				continue
			}
			if inner, ok := g.flatten(h, f, tags); ok {
				queue = append(queue, inner)
			}
			if !h.reaches(f) || tags.squash && isStruct(indirect(f.Type())) {
				continue
			}
			set := fmt.Sprintf("func(v *%s.Value) *%[1]s.Problem {\n%sreturn %s(v, &%s.%s)\n}", pkg, h.prepare, g.lenientDecoder(f.Type()), h.base, f.Name())
			switch {
			case tags.remain && h.promoted:
			case tags.remain:
				rest = set
			case h.promoted:
				list += fmt.Sprintf("{Aliases: %#v, Set: %s},\n", append(tags.aliases, tags.name), set)
			default:
				list += fmt.Sprintf("{Name: %q, Aliases: %#v, Set: %s},\n", tags.name, tags.aliases, set)
			}
		}
	}
	return list + "}", rest
}

// reaches reports whether code outside the plugin's package can name a field of h.
func (h holder) reaches(f *types.Var) bool {
	found, _, _ := types.LookupFieldOrMethod(h.baseType, true, nil, f.Name())
	return f.Exported() && (found == f || h.baseType == h.typ)
}

// flatten returns the holder for a field of h, if its own fields are keys of the same object.
func (g *generator) flatten(h holder, f *types.Var, tags configTags) (inner holder, ok bool) {
	target := indirect(f.Type())
	inner = holder{target, h.base, h.baseType, h.prepare, h.promoted || !tags.squash, append(slices.Clip(h.outer), h.typ)}
	if !tags.squash && !tags.inline || !isStruct(target) || slices.ContainsFunc(inner.outer, func(t types.Type) bool { return types.Identical(t, target) }) {
		return inner, false
	}
	if !h.reaches(f) {
		return inner, f.Embedded() && target == f.Type()
	}
	inner.base, inner.baseType = h.base+"."+f.Name(), target
	if target != f.Type() {
		inner.prepare += fmt.Sprintf("if %s == nil { %[1]s = new(%s) }\n", inner.base, g.typ(target))
	}
	return inner, true
}

func isStruct(t types.Type) bool {
	_, ok := t.Underlying().(*types.Struct)
	return ok
}

// configTags are what a field's tags say about its keys.
type configTags struct {
	// Traefik heeds these, from the tag mapstructure.
	name           string
	squash, remain bool
	// These are what its author would expect from JSON or YAML.
	aliases []string
	inline  bool
}

func readConfigTags(s *types.Struct, i int) configTags {
	f := s.Field(i)
	read := func(key string) (name string, options []string) {
		words := strings.Split(reflect.StructTag(s.Tag(i)).Get(key), ",")
		return words[0], words[1:]
	}
	name, options := read("mapstructure")
	jsonName, _ := read("json")
	yamlName, yamlOptions := read("yaml")
	tags := configTags{
		name:   cmp.Or(name, f.Name()),
		squash: slices.Contains(options, "squash"),
		remain: slices.Contains(options, "remain"),
		inline: f.Embedded() && name == "" && jsonName == "" || slices.Contains(yamlOptions, "inline"),
	}
	for _, alias := range []string{jsonName, yamlName, f.Name()} {
		if alias != "" && alias != "-" && alias != tags.name && !slices.Contains(tags.aliases, alias) {
			tags.aliases = append(tags.aliases, alias)
		}
	}
	return tags
}
