package marshal

import (
	"encoding/json"
	"slices"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/jsondoc"
)

// Respell returns JSON of the [Dynamic.Recorded] form with each json.RawMessage and json.Number
// in it written out, for a message. It leaves alone what does not suit the type, and only charges Mem.
func (d *Dynamic) Respell(id ir.TypeID, recorded json.RawMessage) json.RawMessage {
	doc, err := jsondoc.Parse(recorded)
	if err != nil {
		return recorded
	}
	return d.respell(nil, id, doc)
}

func (d *Dynamic) respell(b []byte, id ir.TypeID, v *jsondoc.Value) []byte {
	for depth := 0; d.k.Kind(id) == ir.Pointer && depth < maxDepth; depth++ {
		id = d.k.Under(id).Elem
	}
	var inner []byte
	switch {
	case d.isRawMessage(id) && json.Unmarshal(v.Text, &inner) == nil && json.Valid(inner):
		return append(b, inner...)
	case d.isNumber(id) && json.Valid([]byte(v.Unquoted())):
		return append(b, v.Unquoted()...)
	case len(v.Parts) == 0:
		return append(b, v.Text...)
	}
	b = append(b, v.Text[0])
	for _, part := range v.Parts {
		if v.IsObject() {
			key, _ := json.Marshal(part.Key) // a string always has a form
			b = append(append(b, key...), ':')
		}
		b = append(d.respell(b, d.partType(id, part.Key), part), ',')
	}
	return closeList(b, v.Text[len(v.Text)-1])
}

// partType returns the type of the items of a list or a map, or of a struct's member, or else NoType.
func (d *Dynamic) partType(id ir.TypeID, key string) ir.TypeID {
	if _, elem, ok := mapParts(d.k, id); ok && d.k.Wire(id) == ir.WireMap {
		return elem
	}
	if d.k.Kind(id) != ir.Struct {
		return d.k.Under(id).Elem
	}
	members := d.jsonMembers(id)
	if i := slices.IndexFunc(members, func(m member) bool { return m.name == key }); i >= 0 {
		return members[i].typ
	}
	return ir.NoType
}
