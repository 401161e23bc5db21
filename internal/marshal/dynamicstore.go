package marshal

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/cordon/cordon/internal/heap"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/jsondoc"
)

var (
	durationType = reflect.TypeFor[time.Duration]()
	bytesType    = reflect.TypeFor[[]byte]()
)

// StoreAny copies a Go value into the kernel. It takes any value that a codec
// would, any that [Dynamic.LoadAny] gives, any number that the type holds exactly,
// and JSON as a [*jsondoc.Value]. An error names the part at fault, by a path that begins with name.
func (d *Dynamic) StoreAny(id ir.TypeID, addr heap.Addr, v any, name string) error {
	return within(name, d.storeAny(id, addr, v))
}

func (d *Dynamic) wrong(id ir.TypeID, got string) error {
	return &mismatch{problem: fmt.Sprintf("must be %s, not %s", TypeString(d.k, id), got)}
}

func (d *Dynamic) storeAny(id ir.TypeID, addr heap.Addr, v any) error {
	defer func() { d.nesting-- }()
	if err := d.nest(); err != nil {
		return err
	}
	t, wire := d.k.Under(id), d.k.Wire(id)
	j, isJSON := v.(*jsondoc.Value)
	if isJSON && (t.Kind != ir.Pointer || j.IsNull()) {
		var err error
		if v, err = d.fromJSON(id, j); err != nil {
			return err
		}
	}
	if u, ok := v.(underlying); ok {
		defer d.withoutMethods()()
		return d.storeAny(id, addr, u.Value)
	}
	value := reflect.ValueOf(v)
	switch {
	case v == nil && (t.Kind == ir.Pointer || t.Kind == ir.Slice || wire == ir.WireMap):
		return nil
	case v == nil:
		return d.wrong(id, "nil")
	case t.Kind == ir.Pointer && (isJSON || value.Kind() != reflect.Pointer):
		target := d.Mem.Alloc(t.Elem, 1)
		d.Mem.Store(addr, 4, uint64(target))
		return d.storeAny(t.Elem, target, v)
	case (t.Kind.IsInteger() || t.Kind.IsFloat()) && (value.CanInt() || value.CanUint() || value.CanFloat()):
		return d.storeNumber(id, addr, value)
	}
	isStruct := t.Kind == ir.Struct && wire == ""
	switch v := v.(type) {
	case []any:
		if t.Kind == ir.Slice || t.Kind == ir.Array {
			return d.storeList(id, addr, v)
		}
	case []entry:
		return d.storeEntries(id, addr, v)
	case jsonObject:
		return d.storeObject(id, addr, v)
	case map[string]any:
		if isStruct {
			return d.storeNamed(id, addr, v)
		} else if wire == ir.WireMap {
			return d.storeEntries(id, addr, sortedEntries(v))
		}
	case map[any]any:
		if wire == ir.WireMap {
			return d.storeEntries(id, addr, sortedEntries(v))
		}
	}
	return d.storeTyped(id, addr, value)
}

func (d *Dynamic) storeTyped(id ir.TypeID, addr heap.Addr, value reflect.Value) error {
	if d.codecs[pair{id, value.Type()}] == nil {
		if err := Check(value.Type(), ""); err != nil {
			return &mismatch{problem: strings.TrimSpace(err.Error())}
		}
	}
	codec, err := d.Value(id, value.Type(), "")
	if err != nil {
		return err
	}
	held := reflect.New(value.Type())
	held.Elem().Set(value)
	return d.Store(codec, addr, held.UnsafePointer())
}

func (d *Dynamic) storeNumber(id ir.TypeID, addr heap.Addr, v reflect.Value) error {
	kind := d.k.Kind(id)
	n := v.Convert(basicTypes[kind])
	negative := func(v reflect.Value) bool { return v.CanInt() && v.Int() < 0 || v.CanFloat() && v.Float() < 0 }
	var bits uint64
	var fits bool
	switch {
	case kind.IsFloat():
		fits = !v.CanFloat() || !n.OverflowFloat(v.Float())
		bits = math.Float64bits(n.Float())
		if kind == ir.Float32 {
			bits = uint64(math.Float32bits(float32(n.Float())))
		}
	default:
		// Beyond 2^53 a float no longer says which integer is meant.
		fits = n.Convert(v.Type()).Equal(v) && negative(n) == negative(v) && (!v.CanFloat() || math.Abs(v.Float()) <= 1<<53)
		if kind.IsSigned() {
			bits = uint64(n.Int())
		} else {
			bits = n.Uint()
		}
	}
	if !fits {
		return d.wrong(id, fmt.Sprint(v))
	}
	d.Mem.Store(addr, d.layouts.Of(id).Size, bits)
	return nil
}

// storeRun copies n values into an array, or into a new slice.
func (d *Dynamic) storeRun(id ir.TypeID, addr heap.Addr, n int, item func(int) (value any, step string)) (err error) {
	t := d.k.Under(id)
	r := run{t.Elem, addr, d.layouts.Of(t.Elem).Size, n}
	if t.Kind == ir.Slice {
		if r.base, err = d.makeSlice(addr, t.Elem, n, uintptr(r.size)); err != nil {
			return err
		}
		defer d.expectCopy(d.unpacked, n, r.size)
		defer func() { d.depth-- }()
	} else if uint64(n) != t.Len {
		return d.wrong(id, fmt.Sprintf("a list of %d", n))
	}
	for i := range n {
		value, step := item(i)
		if err := d.storeAny(t.Elem, r.at(i), value); err != nil {
			return within("["+cmp.Or(step, fmt.Sprint(i))+"]", err)
		}
	}
	return nil
}

func (d *Dynamic) storeList(id ir.TypeID, addr heap.Addr, list []any) error {
	return d.storeRun(id, addr, len(list), func(i int) (any, string) { return list[i], "" })
}

// An entry is a key and a value for a map, with the key's spelling.
type entry struct {
	name       string
	key, value any
}

func sortedEntries[K comparable](table map[K]any) []entry {
	entries := make([]entry, 0, len(table))
	for key, value := range table {
		entries = append(entries, entry{fmt.Sprint(key), key, value})
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.name, b.name) })
	return entries
}

func (d *Dynamic) storeEntries(id ir.TypeID, addr heap.Addr, entries []entry) error {
	key, value, ok := mapParts(d.k, id)
	if !ok {
		return malformed(d.k, id)
	}
	fields, offsets := d.k.Under(id).Fields, d.layouts.Of(id).Offsets
	d.expectMap(len(entries), d.layouts.Of(key).Size+d.layouts.Of(value).Size)
	err := d.storeRun(fields[0].Type, addr+offsets[0], len(entries), func(i int) (any, string) { return entries[i].key, "key" })
	if err != nil {
		return err
	}
	return d.storeRun(fields[1].Type, addr+offsets[1], len(entries), func(i int) (any, string) { return entries[i].value, entries[i].name })
}

// storeNamed sets the fields of a struct by their Go names.
func (d *Dynamic) storeNamed(id ir.TypeID, addr heap.Addr, fields map[string]any) error {
	all := d.goMembers(id)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		i, err := d.findMember(id, all, name, false)
		if err != nil {
			return err
		}
		if err := d.storeAny(all[i].typ, addr+all[i].offset, fields[name]); err != nil {
			return within("."+name, err)
		}
	}
	return nil
}

// storeObject sets the fields of a struct by their JSON names. Of two keys for one field, the later counts.
func (d *Dynamic) storeObject(id ir.TypeID, addr heap.Addr, object jsonObject) error {
	all, given := d.jsonMembers(id), map[int]*jsondoc.Value{}
	for _, v := range object {
		i, err := d.findMember(id, all, v.Key, true)
		if err != nil {
			return err
		}
		if other := given[i]; other != nil && d.Strict {
			return &mismatch{problem: fmt.Sprintf("has both %q and %q", min(other.Key, v.Key), max(other.Key, v.Key))}
		}
		given[i] = v
	}
	for _, i := range slices.Sorted(maps.Keys(given)) {
		value, err := d.memberValue(&all[i], given[i])
		if err == nil {
			at, _ := d.locate(&all[i], addr, true)
			err = d.storeAny(all[i].typ, at, value)
		}
		if err != nil {
			return within("."+given[i].Key, err)
		}
	}
	return nil
}

// Named reports whether the text of err begins with the name of the value at fault.
func Named(err error) bool { return errors.As(err, new(*mismatch)) }
