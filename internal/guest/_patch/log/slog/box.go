package slog

// Go keeps a pointer and a length apart to save an allocation. Here the Value holds both in a box.
type (
	stringptr string
	groupptr  *[]Attr
)

func StringValue(value string) Value { return Value{any: stringptr(value)} }

func (v Value) str() string { return string(v.any.(stringptr)) }

func (v Value) String() string {
	if v.Kind() == KindString {
		return v.str()
	}
	return string(v.append(nil))
}

func GroupValue(as ...Attr) Value {
	members := as
	if countEmptyGroups(as) > 0 {
		members = []Attr{}
		for _, a := range as {
			if !a.Value.isEmptyGroup() {
				members = append(members, a)
			}
		}
	}
	members = members[:len(members):len(members)]
	return Value{any: groupptr(&members)}
}

func (v Value) group() []Attr { return *v.any.(groupptr) }

func (v Value) Group() []Attr {
	if v.Kind() != KindGroup {
		panic("Group: bad kind")
	}
	return v.group()
}
