package reflect

import (
	"iter"
	"strconv"

	"github.com/cordon/cordon/internal/guest/rt"
)

// A StructField describes a field of a struct.
type StructField struct {
	Name      string
	PkgPath   string
	Type      Type
	Tag       StructTag
	Offset    uintptr
	Index     []int
	Anonymous bool
}

// IsExported reports whether the field's name is exported.
func (f StructField) IsExported() bool { return f.PkgPath == "" }

type field struct {
	t              *rtype
	name, pkg, tag string
	offset         uintptr
	embedded       bool
}

func (t *rtype) fieldList() []field {
	if t.fields == nil {
		t.askFields()
	}
	return t.fields
}

func (t *rtype) askFields() {
	t.fields = make([]field, t.count(rt.QueryNumField))
	var end uintptr
	for i := range t.fields {
		handle, name := rt.TypeInfo(t.handle, rt.QueryField, i)
		embedded, tag := rt.TypeInfo(t.handle, rt.QueryFieldTag, i)
		ft := typeAt(uint32(handle))
		t.fields[i] = field{ft, name, t.text(rt.QueryFieldPkg, i), tag, alignUp(end, ft.Align()), embedded != 0}
		end = t.fields[i].offset + ft.Size()
	}
}

func (t *rtype) NumField() int { return len(t.need(1<<Struct, "NumField of non-struct").fieldList()) }

func (t *rtype) Field(i int) StructField {
	fields := t.need(1<<Struct, "Field of non-struct").fieldList()
	if uint(i) >= uint(len(fields)) {
		panic("reflect: Field index out of bounds")
	}
	f := &fields[i]
	return StructField{f.name, f.pkg, f.t, StructTag(f.tag), f.offset, []int{i}, f.embedded}
}

func (t *rtype) Fields() iter.Seq[StructField] {
	return each(t.need(1<<Struct, "Fields of non-struct").NumField(), t.Field)
}

// promoter returns the struct whose fields an embedded t promotes, or nil.
func (t *rtype) promoter() *rtype {
	if t.kind == Pointer {
		t = t.load().elem
	}
	if t.kind != Struct {
		return nil
	}
	return t
}

func (t *rtype) FieldByIndex(index []int) StructField {
	f := StructField{Type: t.need(1<<Struct, "FieldByIndex of non-struct")}
	for _, i := range index {
		t = f.Type.common()
		if t.promoter() != nil {
			t = t.promoter()
		}
		f = t.Field(i)
	}
	return f
}

func (t *rtype) FieldByName(name string) (StructField, bool) {
	if i := t.need(1<<Struct, "FieldByName of non-struct").ownField(name); i >= 0 {
		return t.Field(i), true
	}
	return t.FieldByNameFunc(func(s string) bool { return s == name })
}

// ownField returns the index of the first field of a name that the struct itself declares, or -1.
func (t *rtype) ownField(name string) int {
	fields := t.fieldList()
	for i := range fields {
		if fields[i].name == name {
			return i
		}
	}
	return -1
}

// An embedding is a struct at some depth, and the first of the ways to it.
type embedding struct {
	t       *rtype
	path    []int
	several bool
}

// FieldByNameFunc finds the shallowest match, if it is the only one at its depth.
func (t *rtype) FieldByNameFunc(match func(string) bool) (found StructField, ok bool) {
	all := []embedding{{t: t.need(1<<Struct, "FieldByNameFunc of non-struct")}}
	for from := 0; from < len(all) && !ok; {
		level := all[from:]
		from = len(all)
		for _, e := range level {
			for i, f := range e.t.fieldList() {
				if match(f.name) {
					if ok || e.several {
						return StructField{}, false
					}
					found, ok = e.t.Field(i), true
					found.Index = extended(e.path, i)
				} else if f.embedded && f.t.promoter() != nil {
					all = deepen(all, from, embedding{f.t.promoter(), extended(e.path, i), e.several})
				}
			}
		}
	}
	return found, ok
}

// deepen adds e to the level that begins at all[from], unless its struct has been met.
func deepen(all []embedding, from int, e embedding) []embedding {
	for i := range all {
		if all[i].t == e.t {
			all[i].several = all[i].several || i >= from
			return all
		}
	}
	return append(all, e)
}

func extended(path []int, i int) []int { return append(path[:len(path):len(path)], i) }

// VisibleFields lists the fields that FieldByName finds, each after the one that embeds it.
func VisibleFields(t Type) []StructField {
	if t == nil {
		panic("reflect: VisibleFields(nil)")
	}
	if t.Kind() != Struct {
		panic("reflect.VisibleFields of non-struct type")
	}
	visible, inside := []StructField{}, map[*rtype]bool{}
	var walk func(s *rtype, path []int)
	walk = func(s *rtype, path []int) {
		inside[s] = true
		for i, f := range s.fieldList() {
			if found, ok := t.FieldByNameFunc(func(name string) bool { return name == f.name }); ok && len(found.Index) == len(path)+1 {
				visible = append(visible, found)
			}
			if inner := f.t.promoter(); f.embedded && inner != nil && !inside[inner] {
				walk(inner, extended(path, i))
			}
		}
		inside[s] = false
	}
	walk(t.common(), nil)
	return visible
}

// A StructTag is a field's tag: by convention, key:"value" pairs between spaces.
type StructTag string

// Get returns the value for key, or "".
func (tag StructTag) Get(key string) string {
	value, _ := tag.Lookup(key)
	return value
}

// Lookup returns the value for key. It stops at the first pair that is ill-formed.
func (tag StructTag) Lookup(key string) (value string, ok bool) {
	for at := 0; at < len(tag); at++ {
		if tag[at] == ' ' {
			continue
		}
		start := at
		for at < len(tag) && tag[at] > ' ' && tag[at] != 0x7f && tag[at] != ':' && tag[at] != '"' {
			at++
		}
		colon := at
		if colon == start || colon+2 > len(tag) || tag[colon:colon+2] != `:"` {
			break
		}
		for at += 2; at < len(tag) && tag[at] != '"'; at++ {
			if tag[at] == '\\' {
				at++
			}
		}
		if at < len(tag) && string(tag[start:colon]) == key {
			value, err := strconv.Unquote(string(tag[colon+1 : at+1]))
			return value, err == nil
		}
	}
	return "", false
}

// NumField counts a struct's fields.
func (v Value) NumField() int { return len(v.need(1<<Struct, "NumField").fieldList()) }

// Field returns a field of a struct.
func (v Value) Field(i int) Value {
	fields := v.need(1<<Struct, "Field").fieldList()
	if uint(i) >= uint(len(fields)) {
		panic("reflect: Field index out of range")
	}
	f, flags := &fields[i], v.flag&(addressable|unexported)
	switch {
	case f.pkg == "":
	case f.embedded:
		flags |= embedded
	default:
		flags |= unexported
	}
	return Value{f.t, rt.RefField(v.ref, i), flags}
}

// Fields yields a struct's fields with their values.
func (v Value) Fields() iter.Seq2[StructField, Value] {
	n := v.t.need(1<<Struct, "Fields of non-struct").NumField()
	return func(yield func(StructField, Value) bool) {
		for i := 0; i < n && yield(v.t.Field(i), v.Field(i)); i++ {
		}
	}
}

// FieldByIndex returns a nested field.
func (v Value) FieldByIndex(index []int) Value {
	v, ok := v.descend(index, "FieldByIndex")
	if !ok {
		panic("reflect: indirection through nil pointer to embedded struct")
	}
	return v
}

// FieldByIndexErr is like FieldByIndex, but a nil pointer on the way is an error.
func (v Value) FieldByIndexErr(index []int) (Value, error) {
	v, ok := v.descend(index, "FieldByIndexErr")
	if !ok {
		return Value{}, nilEmbedding("reflect: indirection through nil pointer to embedded struct field " + v.t.promoter().Name())
	}
	return v, nil
}

type nilEmbedding string

func (e nilEmbedding) Error() string { return string(e) }

// descend follows a path of fields, or stops at the nil pointer that is in the way.
func (v Value) descend(index []int, method string) (_ Value, ok bool) {
	v.need(1<<Struct, method)
	for _, i := range index {
		if v.t.kind == Pointer && v.t.promoter() != nil {
			if v.IsNil() {
				return v, false
			}
			v = v.Elem()
		}
		v = v.Field(i)
	}
	return v, true
}

// FieldByName returns the field with a name, or the zero Value.
func (v Value) FieldByName(name string) Value {
	if i := v.need(1<<Struct, "FieldByName").ownField(name); i >= 0 {
		return v.Field(i)
	}
	return v.FieldByNameFunc(func(s string) bool { return s == name })
}

// FieldByNameFunc returns the field whose name matches, or the zero Value.
func (v Value) FieldByNameFunc(match func(string) bool) Value {
	if f, ok := v.need(1<<Struct, "FieldByNameFunc").FieldByNameFunc(match); ok {
		return v.FieldByIndex(f.Index)
	}
	return Value{}
}
