package lenient

import (
	"maps"
	"strconv"
	"strings"
)

// Pointer lays v over what a pointer leads to, which it makes if need be.
func Pointer[P ~*E, E any](v *Value, to *P, elem Decoder[E]) *Problem {
	if *to == nil {
		*to = new(E)
	}
	return elem(v, *to)
}

// Slice gives a slice as many items as v has, each laid over the default in its place. A string is split at its commas.
// The default is copied, since it may be a variable that later settings start from too.
func Slice[S ~[]E, E any](v *Value, to *S, elem Decoder[E]) *Problem {
	items := v.items()
	if v.Kind == kindString {
		items = split(v.Text)
	}
	s := make(S, len(items))
	copy(s, *to)
	*to = s
	return layItems(items, s, elem)
}

// Array lays the items of v over the first of an array's.
func Array[E any](v *Value, to []E, elem Decoder[E]) *Problem {
	items := v.items()
	if len(items) > len(to) {
		return &Problem{text: "has " + strconv.Itoa(len(items)) + " items, and takes at most " + strconv.Itoa(len(to))}
	}
	return layItems(items, to, elem)
}

// items returns v as a list. An empty object is an empty list, and any other value is a list of one.
func (v *Value) items() []Value {
	if v.Kind == kindList || v.Kind == kindObject && len(v.Parts) == 0 {
		return v.Parts
	}
	return []Value{*v}
}

func split(text string) (items []Value) {
	if text == "" {
		return nil
	}
	for _, word := range strings.Split(text, ",") {
		items = append(items, Value{Kind: kindString, Text: word})
	}
	return items
}

func layItems[E any](items []Value, to []E, elem Decoder[E]) *Problem {
	for i := range items {
		if items[i].Kind == kindNull {
			continue
		}
		if p := elem(&items[i], &to[i]); p != nil {
			return p.inItem(i)
		}
	}
	return nil
}

// Map adds the members of an object, or of each object in a list, to a copy of a map. Each replaces the whole of its default.
func Map[M ~map[K]E, K comparable, E any](v *Value, to *M, key Decoder[K], elem Decoder[E]) *Problem {
	m := make(M, len(*to))
	maps.Copy(m, *to)
	*to = m
	return merge(v, m, key, elem)
}

func merge[K comparable, E any](v *Value, to map[K]E, key Decoder[K], elem Decoder[E]) *Problem {
	if !v.nests() {
		return v.mustBe("an object")
	}
	for i := range v.Parts {
		switch part := &v.Parts[i]; {
		case part.Kind == kindNull:
		case v.Kind == kindList:
			if p := merge(part, to, key, elem); p != nil {
				return p.inItem(i)
			}
		default:
			var k K
			var e E
			if p := key(&Value{Kind: kindString, Text: part.Key}, &k); p != nil {
				return &Problem{text: "has a key that " + p.text}
			}
			if p := elem(part, &e); p != nil {
				return p.inMember(part)
			}
			to[k] = e
		}
	}
	return nil
}
