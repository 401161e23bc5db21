package marshal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// A recursive Go type can match any number of a kernel's types, so linking has bounds of its own.
const (
	maxLinkSteps = 1 << 18
	maxLinkDepth = 256
)

var (
	errTooComplex = errors.New("the plugin's types are too large or too deeply nested to link")
	littleEndian  = binary.NativeEndian.Uint16([]byte{1, 0}) == 1
)

// An op is a way to copy.
type op uint8

const (
	opNone op = iota // nothing to copy
	opBool
	op8
	op16
	op32
	op64
	opFloat32
	opFloat64
	opString
	opStruct // also a tuple, and a complex number
	opArray
	opSlice
	opPointer
	opMap
	opTime
)

// A Codec copies between one type of a kernel and one Go type. It is immutable.
type Codec struct {
	op       op
	deep     bool      // a tuple whose values can nest without bound
	size     uint32    // in the kernel
	id       ir.TypeID // not for a tuple
	host     reflect.Type
	hostSize uintptr
	elem     *Codec  // array, slice, pointer; for a time, its wire struct
	fields   []field // struct; for a map, the slices of keys and values
}

type field struct {
	*Codec
	offset     uint32
	hostOffset uintptr
}

// plain reports whether values have the same bytes on both sides.
func (c *Codec) plain() bool { return c.op == op8 || littleEndian && c.op > op8 && c.op <= opFloat64 }

// An Error is the Go form of [ir.WireError].
type Error struct {
	Failed        bool
	Code, Message string
}

// wireTime is the Go form of [ir.WireTime].
type wireTime struct {
	Unix, Nano, Offset int64
	Zone               string
}

var (
	errorType    = reflect.TypeFor[Error]()
	wireTimeType = reflect.TypeFor[wireTime]()
)

// A Linker makes codecs for one kernel. It is not safe for concurrent use.
type Linker struct {
	k       *ir.Kernel
	layouts *layout.Table
	codecs  map[pair]*Codec
	steps   int
}

type pair struct {
	id   ir.TypeID
	host reflect.Type
}

// NewLinker returns a linker for a verified kernel.
func NewLinker(k *ir.Kernel, layouts *layout.Table) *Linker {
	return &Linker{k: k, layouts: layouts, codecs: map[pair]*Codec{}}
}

// Value links a type to a Go type that has passed [Check]. An error names the
// part that differs, by a path that begins with name.
func (l *Linker) Value(id ir.TypeID, host reflect.Type, name string) (*Codec, error) {
	c, err := l.link(id, host, 0)
	if err != nil {
		// Codecs on a cycle may refer to the one that failed.
		clear(l.codecs)
		if m := (*mismatch)(nil); errors.As(err, &m) {
			m.path = name + m.path
		}
	}
	return c, err
}

// Tuple links the leading values of a list of parameters or results to fields
// of a Go struct, in order. The noun is what errors call one value.
func (l *Linker) Tuple(ids []ir.TypeID, frame []reflect.StructField, noun string) (*Codec, error) {
	offsets := l.layouts.Tuple(ids).Offsets
	c := &Codec{op: opStruct}
	for i, f := range frame {
		part, err := l.Value(ids[i], f.Type, fmt.Sprintf("%s %d", noun, i+1))
		if err != nil {
			return nil, err
		}
		c.fields = flatten(c.fields, field{part, offsets[i], f.Offset})
		c.hostSize += part.hostSize
		c.deep = c.deep || recursive(f.Type, map[reflect.Type]bool{})
	}
	return c, nil
}

// flatten appends f, or its fields if it is a struct, so that most calls copy in one loop.
func flatten(list []field, f field) []field {
	if f.op != opStruct {
		return append(list, f)
	}
	for _, inner := range f.fields {
		list = flatten(list, field{inner.Codec, f.offset + inner.offset, f.hostOffset + inner.hostOffset})
	}
	return list
}

// An ErrorSlot is the error at the end of a list of results.
type ErrorSlot struct {
	codec          *Codec
	offset, failed uint32
}

// Results splits a list of results into its values and its error, if it has one.
func (l *Linker) Results(ids []ir.TypeID) (values int, slot *ErrorSlot, err error) {
	last := len(ids) - 1
	if last < 0 || l.k.Wire(ids[last]) != ir.WireError {
		return len(ids), nil, nil
	}
	c, err := l.wireStruct(ids[last], errorType)
	if err != nil {
		return 0, nil, err
	}
	offset := l.layouts.Tuple(ids).Offsets[last]
	return last, &ErrorSlot{c, offset, offset + c.fields[0].offset}, nil
}

// A mismatch is a difference between two types, and the way to it.
type mismatch struct{ path, problem string }

func (m *mismatch) Error() string { return m.path + " " + m.problem }

// within prefixes a step to the path of a mismatch.
func within(step string, err error) error {
	if m := (*mismatch)(nil); errors.As(err, &m) {
		m.path = step + m.path
	}
	return err
}

func (l *Linker) differ(id ir.TypeID, host reflect.Type) error {
	return &mismatch{problem: fmt.Sprintf("is %s in the plugin and %s in the host", TypeString(l.k, id), host)}
}

func (l *Linker) link(id ir.TypeID, host reflect.Type, depth int) (*Codec, error) {
	if c := l.codecs[pair{id, host}]; c != nil {
		return c, nil
	}
	t := l.k.Under(id)
	l.steps += 1 + len(t.Fields)
	if l.steps > maxLinkSteps || depth > maxLinkDepth {
		return nil, errTooComplex
	}
	c := &Codec{id: id, size: l.layouts.Of(id).Size, host: host, hostSize: host.Size()}
	l.codecs[pair{id, host}] = c
	var err error
	switch wire := l.k.Wire(id); {
	case wire == ir.WireTime && isTime(host):
		c.op = opTime
		c.elem, err = l.wireStruct(id, wireTimeType)
	case wire == ir.WireMap && host.Kind() == reflect.Map:
		err = l.linkMap(c, depth)
	case wire != "" || isTime(host) || t.Kind != ir.Kind(host.Kind()):
		err = l.differ(id, host)
	case t.Kind == ir.Struct:
		err = l.linkStruct(c, depth)
	case t.Kind == ir.Pointer:
		c.op = opPointer
		c.elem, err = l.link(t.Elem, host.Elem(), depth+1)
	case t.Kind == ir.Slice, t.Kind == ir.Array && t.Len == uint64(host.Len()):
		if t.Kind == ir.Slice {
			c.op = opSlice
		} else if c.hostSize > 0 {
			c.op = opArray
		}
		c.elem, err = l.link(t.Elem, host.Elem(), depth+1)
		err = within("[]", err)
	case t.Kind == ir.String:
		c.op = opString
	case !t.Kind.IsBasic() || t.Kind == ir.Opaque || t.Kind == ir.Ref || uintptr(c.size) != c.hostSize:
		err = l.differ(id, host)
	default:
		c.scalar(t.Kind)
	}
	return c, err
}

// scalar sets the op for a boolean or a number.
func (c *Codec) scalar(kind ir.Kind) {
	switch {
	case kind == ir.Bool:
		c.op = opBool
	case kind == ir.Float32:
		c.op = opFloat32
	case kind == ir.Float64:
		c.op = opFloat64
	case kind.IsComplex():
		half := &Codec{op: opFloat64}
		if kind == ir.Complex64 {
			half.op = opFloat32
		}
		c.op, c.fields = opStruct, []field{{half, 0, 0}, {half, c.size / 2, c.hostSize / 2}}
	case c.size == 1:
		c.op = op8
	case c.size == 2:
		c.op = op16
	case c.size == 4:
		c.op = op32
	default:
		c.op = op64
	}
}

// linkStruct matches fields by name. The host may have more than the kernel.
func (l *Linker) linkStruct(c *Codec, depth int) error {
	c.op = opStruct
	offsets := l.layouts.Of(c.id).Offsets
	for i, f := range l.k.Under(c.id).Fields {
		if f.Pkg != ir.NoPkg {
			continue
		}
		host, ok := c.host.FieldByName(f.Name)
		if !ok || len(host.Index) > 1 || !host.IsExported() {
			return &mismatch{"." + f.Name, "is a field that the host's " + c.host.String() + " does not have"}
		}
		if slices.ContainsFunc(c.fields, func(g field) bool { return g.hostOffset == host.Offset && host.Type.Size() > 0 }) {
			return &mismatch{"." + f.Name, "is declared twice"}
		}
		part, err := l.link(f.Type, host.Type, depth+1)
		if err != nil {
			return within("."+f.Name, err)
		}
		if part.hostSize > 0 {
			c.fields = append(c.fields, field{part, offsets[i], host.Offset})
		}
	}
	return nil
}

func (l *Linker) linkMap(c *Codec, depth int) error {
	c.op = opMap
	if _, _, ok := mapParts(l.k, c.id); !ok {
		return malformed(l.k, c.id)
	}
	for i, host := range []reflect.Type{c.host.Key(), c.host.Elem()} {
		slice := l.k.Under(c.id).Fields[i].Type
		if _, err := l.link(l.k.Under(slice).Elem, host, depth+1); err != nil {
			return within([]string{"[key]", "[]"}[i], err)
		}
		part, err := l.link(slice, reflect.SliceOf(host), depth)
		if err != nil {
			return err
		}
		c.fields = append(c.fields, field{Codec: part, offset: l.layouts.Of(c.id).Offsets[i]})
	}
	return nil
}

// wireStruct links a wire type to its Go form, which it must match exactly.
func (l *Linker) wireStruct(id ir.TypeID, host reflect.Type) (*Codec, error) {
	c := &Codec{id: id, host: host, hostSize: host.Size()}
	fields := l.k.Under(id).Fields
	if len(fields) != host.NumField() || fields[0].Name != host.Field(0).Name ||
		l.linkStruct(c, 0) != nil || len(c.fields) != len(fields) {
		return nil, malformed(l.k, id)
	}
	return c, nil
}

func malformed(k *ir.Kernel, id ir.TypeID) error {
	return fmt.Errorf("the plugin's wire type %s is malformed", k.Wire(id))
}

// mapParts returns the key and element types of a well-formed wire map.
func mapParts(k *ir.Kernel, id ir.TypeID) (key, elem ir.TypeID, ok bool) {
	f := k.Under(id).Fields
	if len(f) != 2 || f[0].Name != "Keys" || f[1].Name != "Values" ||
		k.Kind(f[0].Type) != ir.Slice || k.Kind(f[1].Type) != ir.Slice {
		return 0, 0, false
	}
	return k.Under(f[0].Type).Elem, k.Under(f[1].Type).Elem, true
}
