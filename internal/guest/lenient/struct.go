package lenient

import (
	"slices"
	"strconv"
	"strings"
)

// A Field is one that settings may name, in a struct or in one that is flattened into it.
type Field struct {
	// Name is the key that Traefik takes, or empty if it takes none.
	Name string
	// Aliases are the other keys that authors document, best first. They yield to any field's Name.
	Aliases []string
	Set     func(*Value) *Problem
}

// Struct sets the fields that an object names, in any case of letters. The other members go to rest
// as one object. If that is nil they are ignored, unless one looks meant for a field that was not set.
func Struct(v *Value, fields []Field, rest func(*Value) *Problem) *Problem {
	if v.Kind != kindObject {
		return v.mustBe("an object")
	}
	given := make([]*Value, len(fields))
	var others []Value
	for i := range v.Parts {
		member := &v.Parts[i]
		if member.Kind == kindNull {
			continue
		}
		targets := named(v, fields, member.Key)
		if targets == nil && rest == nil {
			targets = aliased(fields, member.Key)
		}
		if targets == nil {
			others = append(others, *member)
		}
		for _, f := range targets {
			if given[f] != nil {
				return &Problem{text: "has both " + strconv.Quote(given[f].Key) + " and " + strconv.Quote(member.Key) + "; keep one"}
			}
			given[f] = member
			if p := fields[f].Set(member); p != nil {
				return p.inMember(member)
			}
		}
	}
	if rest != nil && others != nil {
		return rest(&Value{Kind: kindObject, Parts: others})
	}
	for i := range others {
		if meant := meantFor(others[i].Key, fields, given); meant != "" {
			return (&Problem{text: "is not a setting; did you mean " + meant + "?"}).inMember(&others[i])
		}
	}
	return nil
}

// named returns the fields whose name is key. Where names differ only in case, each that object spells exactly has just its own key.
func named(object *Value, fields []Field, key string) (targets []int) {
	for i, f := range fields {
		if f.Name == "" || !strings.EqualFold(f.Name, key) {
			continue
		}
		if f.Name != key && slices.ContainsFunc(fields, func(other Field) bool { return other.Name == key }) &&
			slices.ContainsFunc(object.Parts, func(member Value) bool { return member.Key == f.Name }) {
			continue
		}
		targets = append(targets, i)
	}
	return targets
}

// aliased returns the first field that has key as an alias, if any does.
func aliased(fields []Field, key string) []int {
	for i, f := range fields {
		if slices.ContainsFunc(f.Aliases, func(alias string) bool { return strings.EqualFold(alias, key) }) {
			return []int{i}
		}
	}
	return nil
}
