package marshal

import (
	"encoding/json"

	"github.com/cordon/cordon/internal/ir"
)

// Example returns JSON that shows the shape of a type, for [Dynamic.StoreAny] with
// Annotated. Its numbers and strings are zero, and each slice or map has one element.
// It stops short where a type recurs, or is very large.
func (d *Dynamic) Example(id ir.TypeID) json.RawMessage {
	x := &exampler{Dynamic: d, open: map[ir.TypeID]bool{}}
	x.value(id)
	return x.text
}

type exampler struct {
	*Dynamic
	text []byte
	open map[ir.TypeID]bool
}

func (x *exampler) put(text string) { x.text = append(x.text, text...) }

func (x *exampler) full() bool { return len(x.text) > 4<<10 || len(x.open) > 32 }

func (x *exampler) value(id ir.TypeID) {
	t := x.k.Under(id)
	key, elem, isMap := mapParts(x.k, id)
	isMap = isMap && x.k.Wire(id) == ir.WireMap
	if !isMap {
		elem = t.Elem
	}
	x.Mem.Charge(indirectFuel)
	if !x.open[id] {
		x.open[id] = true
		defer delete(x.open, id)
	}
	if x.decoder(id) != "" {
		x.put(`{"` + underlyingKey + `":`)
		defer x.put("}")
		defer x.withoutMethods()()
	}
	switch leaf := x.leafType(id); {
	case x.isRawMessage(id):
		x.put("{}")
	case x.isNumber(id):
		x.put("0")
	case leaf == timeType:
		x.put(`"2000-01-01T00:00:00Z"`)
	case leaf == durationType:
		x.put(`"0s"`)
	case leaf == bytesType:
		x.put(`{"text":""}`)
	case t.Kind == ir.String:
		x.put(`""`)
	case t.Kind == ir.Bool:
		x.put("false")
	case t.Kind.IsComplex():
		x.put(`"0+0i"`)
	case leaf != nil:
		x.put("0")
	case t.Kind == ir.Array:
		x.put("[")
		for i := uint64(0); i < t.Len && len(x.text) < 16<<10; i++ {
			x.value(elem)
			x.put(",")
		}
		x.text = closeList(x.text, ']')
	case t.Kind == ir.Struct && !isMap:
		x.object(id)
	case x.open[elem] || isMap && x.open[key] || x.full():
		x.put("null")
	case isMap:
		x.put("{")
		x.key(key)
		x.put(":")
		x.value(elem)
		x.put("}")
	case t.Kind == ir.Slice:
		x.put("[")
		x.value(elem)
		x.put("]")
	default:
		x.value(elem)
	}
}

func (x *exampler) key(id ir.TypeID) {
	defer x.withoutMethods()()
	start := len(x.text)
	x.value(id)
	if x.text[start] != '"' {
		x.quote(start)
	}
}

// quote puts the text from an offset on within a string.
func (x *exampler) quote(start int) {
	quoted, _ := json.Marshal(string(x.text[start:]))
	x.text = append(x.text[:start], quoted...)
}

func (x *exampler) object(id ir.TypeID) {
	x.put("{")
	for _, m := range x.jsonMembers(id) {
		if x.full() {
			break
		}
		// A field may be left out, and an array cannot be cut short.
		if t := x.k.Under(m.typ); len(m.name) <= maxSpelling && (t.Kind != ir.Array || t.Len <= 256) {
			name, _ := json.Marshal(m.name)
			x.put(string(name) + ":")
			start := len(x.text)
			x.value(m.typ)
			if m.quoted && x.text[start] != '{' && !x.isDuration(x.pointee(m.typ)) {
				x.quote(start)
			}
			x.put(",")
		}
	}
	x.text = closeList(x.text, '}')
}
