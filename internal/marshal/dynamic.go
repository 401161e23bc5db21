package marshal

import (
	"errors"
	"fmt"
	"math"
	"reflect"

	"github.com/cordon/cordon/internal/heap"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// maxNesting bounds the recursion of a Dynamic, which no Go type bounds.
const maxNesting = 4 * maxDepth

// boxSize is about what one value takes when it is held in an interface.
const boxSize = 32

// A Dynamic copies values for one call, led by the kernel's types alone.
type Dynamic struct {
	Copier
	*Linker
	// Strict is for JSON that people type. It refuses a duration that has no unit,
	// and two keys for one field.
	Strict bool
	// Annotated is for JSON that only people and Cordon read. It lets {"text": "..."} stand
	// for a slice of bytes, and {"underlying": ...} for a value whose JSON methods cannot run.
	Annotated bool
	// Recorded gives JSON the form that recordings hold, which never changes. It shows each
	// value's data, whatever its type's name and methods, and has no option but omitempty.
	Recorded bool

	nesting     int
	members     map[ir.TypeID][]member
	methods     *methodTable
	skipMethods bool
}

// NewDynamic returns a Dynamic that needs [Copier.Begin] before it copies.
func NewDynamic(k *ir.Kernel, layouts *layout.Table) *Dynamic {
	return &Dynamic{Linker: NewLinker(k, layouts)}
}

// nest enters any value. The caller lowers nesting again.
func (d *Dynamic) nest() error {
	d.nesting++
	if d.nesting > maxNesting {
		return errTooDeep
	}
	d.Mem.Charge(indirectFuel)
	return nil
}

// LoadNew copies a value out of the kernel, as a codec's Go type.
func (d *Dynamic) LoadNew(codec *Codec, addr heap.Addr) (any, error) {
	v := reflect.New(codec.host)
	err := d.Load(codec, addr, v.UnsafePointer())
	return v.Elem().Interface(), err
}

// basicTypes gives the predeclared Go type of each basic kind that can cross.
var basicTypes = func() map[ir.Kind]reflect.Type {
	types := map[ir.Kind]reflect.Type{}
	for _, v := range []any{
		false, "", 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0),
		uintptr(0), float32(0), float64(0), complex64(0), complex128(0),
	} {
		types[ir.Kind(reflect.TypeOf(v).Kind())] = reflect.TypeOf(v)
	}
	return types
}()

// leafType returns the Go type for values of type id, if they are copied whole.
func (d *Dynamic) leafType(id ir.TypeID) reflect.Type {
	switch t := d.k.Under(id); {
	case d.k.Wire(id) == ir.WireTime:
		return timeType
	case d.isDuration(id):
		return durationType
	case t.Kind == ir.Slice && d.k.Kind(t.Elem) == ir.Uint8:
		return bytesType
	default:
		return basicTypes[t.Kind]
	}
}

func (d *Dynamic) isDuration(id ir.TypeID) bool {
	t := &d.k.Types[id]
	return t.Kind == ir.Int64 && t.Name == "Duration" && d.k.Packages[t.Pkg].Path == "time"
}

func (d *Dynamic) loadLeaf(id ir.TypeID, addr heap.Addr, host reflect.Type) (any, error) {
	codec, err := d.Value(id, host, "value")
	if err != nil {
		return nil, err
	}
	return d.LoadNew(codec, addr)
}

// A run is consecutive values of one type in the kernel's memory.
type run struct {
	elem ir.TypeID
	base heap.Addr
	size uint32
	n    int
}

func (r run) at(i int) heap.Addr { return r.base + uint32(i)*r.size }

// elems locates the elements of an array or a slice. A nil slice has the base 0.
func (d *Dynamic) elems(id ir.TypeID, addr heap.Addr) (run, error) {
	t := d.k.Under(id)
	r := run{t.Elem, addr, d.layouts.Of(t.Elem).Size, int(min(t.Len, math.MaxInt32))}
	if t.Kind == ir.Slice {
		var ok bool
		r.base, r.n, ok = d.span(addr, r.size)
		if !ok {
			return r, errForged
		}
	}
	return r, nil
}

// entries locates the keys and values of a wire map.
func (d *Dynamic) entries(id ir.TypeID, addr heap.Addr) (keys, values run, err error) {
	if _, _, ok := mapParts(d.k, id); !ok {
		return keys, values, malformed(d.k, id)
	}
	fields, offsets := d.k.Under(id).Fields, d.layouts.Of(id).Offsets
	if keys, err = d.elems(fields[0].Type, addr+offsets[0]); err != nil {
		return keys, values, err
	}
	values, err = d.elems(fields[1].Type, addr+offsets[1])
	if err == nil && keys.n != values.n {
		err = errForged
	}
	return keys, values, err
}

// LoadAny copies a value out of the kernel. Booleans, numbers, strings, []byte,
// times and durations have those Go types. Other slices and arrays are []any,
// structs and maps with string keys are map[string]any, other maps are
// map[any]any, and a pointer is what it points to. Anything nil is nil.
func (d *Dynamic) LoadAny(id ir.TypeID, addr heap.Addr) (any, error) {
	defer func() { d.nesting-- }()
	if err := d.nest(); err != nil {
		return nil, err
	}
	if host := d.leafType(id); host != nil {
		return d.loadLeaf(id, addr, host)
	}
	switch t := d.k.Under(id); {
	case d.k.Wire(id) == ir.WireMap:
		return d.loadAnyMap(id, addr)
	case t.Kind == ir.Pointer:
		if target := heap.Addr(d.Mem.Load(addr, 4)); target != 0 {
			return d.LoadAny(t.Elem, target)
		}
		return nil, nil
	case t.Kind == ir.Slice || t.Kind == ir.Array:
		r, err := d.elems(id, addr)
		if err != nil || t.Kind == ir.Slice && r.base == 0 {
			return nil, err
		}
		return d.loadAnys(r)
	case t.Kind == ir.Struct:
		return d.loadAnyStruct(id, addr)
	}
	return nil, d.cannotCross(id)
}

func (d *Dynamic) cannotCross(id ir.TypeID) error {
	return fmt.Errorf("a value of type %s cannot cross", TypeString(d.k, id))
}

func (d *Dynamic) loadAnys(r run) (list []any, err error) {
	if !d.count(r.n+1, boxSize) {
		return nil, ErrTooLarge
	}
	list = make([]any, r.n)
	for i := range list {
		if list[i], err = d.LoadAny(r.elem, r.at(i)); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (d *Dynamic) loadAnyStruct(id ir.TypeID, addr heap.Addr) (_ any, err error) {
	fields, offsets := d.k.Under(id).Fields, d.layouts.Of(id).Offsets
	if !d.count(max(len(fields), 8), 2*boxSize) {
		return nil, ErrTooLarge
	}
	object := map[string]any{}
	for i, f := range fields {
		if f.Pkg != ir.NoPkg {
			continue
		}
		if object[f.Name], err = d.LoadAny(f.Type, addr+offsets[i]); err != nil {
			return nil, err
		}
	}
	return object, nil
}

var errCompositeKey = errors.New("a map whose keys are structs or arrays needs a Go type to be copied into")

func (d *Dynamic) loadAnyMap(id ir.TypeID, addr heap.Addr) (any, error) {
	keyRun, valueRun, err := d.entries(id, addr)
	if err != nil || keyRun.base == 0 {
		return nil, err
	}
	keyType := d.leafType(keyRun.elem)
	if keyType == nil || !keyType.Comparable() {
		return nil, errCompositeKey
	}
	keys, err := d.loadAnys(keyRun)
	if err != nil {
		return nil, err
	}
	values, err := d.loadAnys(valueRun)
	if err != nil {
		return nil, err
	}
	if !d.count(max(len(keys), 8), 2*boxSize) {
		return nil, ErrTooLarge
	}
	if keyType.Kind() == reflect.String {
		return zip[string](keys, values), nil
	}
	return zip[any](keys, values), nil
}

func zip[K comparable](keys, values []any) map[K]any {
	table := make(map[K]any, len(keys))
	for i, key := range keys {
		table[key.(K)] = values[i]
	}
	return table
}
