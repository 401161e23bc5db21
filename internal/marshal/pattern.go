package marshal

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/cordon/cordon/internal/heap"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/jsondoc"
)

// A Pattern is JSON that values of one type can be compared with. An object asks
// only for the fields or keys that it names, so {} matches anything.
type Pattern struct {
	id ir.TypeID
	// whole is the text of the one value that matches, or nil if the parts decide.
	whole   []byte
	raw     *jsondoc.Value // for a json.RawMessage
	target  *Pattern
	items   []*Pattern // not nil for a list
	fields  []fieldPattern
	entries map[string]*Pattern // by the text of the key
}

type fieldPattern struct {
	member
	*Pattern
}

// Pattern checks JSON against a type. An error names the part at fault, by a
// path that begins with name. It uses Mem only as scratch.
func (d *Dynamic) Pattern(id ir.TypeID, v *jsondoc.Value, name string) (*Pattern, error) {
	p, err := d.pattern(id, v)
	return p, within(name, err)
}

func (d *Dynamic) pattern(id ir.TypeID, v *jsondoc.Value) (p *Pattern, err error) {
	defer func() { d.nesting-- }()
	if err := d.nest(); err != nil {
		return nil, err
	}
	if inner := d.annotation(id, v); inner != nil {
		defer d.withoutMethods()()
		return d.pattern(id, inner)
	}
	p, t := &Pattern{id: id}, d.k.Under(id)
	switch key, elem, isMap := mapParts(d.k, id); {
	case v.IsObject() && len(v.Parts) == 0:
	case d.decoder(id) != "":
		err = d.cannotDecode(id, d.decoder(id))
	case d.isRawMessage(id):
		p.raw = v
		_, err = d.rawMessage(v)
	case t.Kind == ir.Pointer && !v.IsNull():
		p.target, err = d.pattern(t.Elem, v)
	case v.IsObject() && isMap && d.k.Wire(id) == ir.WireMap:
		err = d.entryPatterns(p, key, elem, v)
	case v.IsObject() && t.Kind == ir.Struct && d.k.Wire(id) == "":
		err = d.fieldPatterns(p, v)
	case v.IsList() && (t.Kind == ir.Slice || t.Kind == ir.Array && t.Len == uint64(len(v.Parts))):
		p.items = make([]*Pattern, len(v.Parts))
		for i := 0; i < len(v.Parts) && err == nil; i++ {
			p.items[i], err = d.pattern(t.Elem, v.Parts[i])
			err = within(fmt.Sprintf("[%d]", i), err)
		}
	default:
		p.whole, err = d.normalize(id, v)
	}
	return p, err
}

func (d *Dynamic) entryPatterns(p *Pattern, key, elem ir.TypeID, object *jsondoc.Value) error {
	p.entries = map[string]*Pattern{}
	for _, v := range object.Parts {
		text, err := d.normalize(key, d.jsonKey(key, v))
		if err != nil {
			return within("[key]", err)
		}
		if p.entries[string(text)], err = d.pattern(elem, v); err != nil {
			return within("["+v.Key+"]", err)
		}
	}
	return nil
}

func (d *Dynamic) fieldPatterns(p *Pattern, object *jsondoc.Value) error {
	all := d.jsonMembers(p.id)
	for _, v := range object.Parts {
		i, err := d.findMember(p.id, all, v.Key, true)
		if err != nil {
			return err
		}
		value := v
		if !v.IsObject() {
			if value, err = d.memberValue(&all[i], v); err != nil {
				return within("."+v.Key, err)
			}
		}
		part, err := d.pattern(all[i].typ, value)
		if err != nil {
			return within("."+v.Key, err)
		}
		p.fields = append(p.fields, fieldPattern{all[i], part})
	}
	return nil
}

// normalize gives the text that a value has once it is in the kernel.
func (d *Dynamic) normalize(id ir.TypeID, v any) ([]byte, error) {
	addr := d.Mem.Alloc(id, 1)
	if err := d.storeAny(id, addr, v); err != nil {
		return nil, err
	}
	return d.normalText(id, addr)
}

// normalText is JSON in which a time has no zone, and what is empty is nil.
func (d *Dynamic) normalText(id ir.TypeID, addr heap.Addr) ([]byte, error) {
	defer d.withoutMethods()()
	if d.isNumber(id) {
		id = ir.TString // it need not be a number to differ from one
	}
	if d.leafType(id) == timeType {
		v, err := d.loadLeaf(id, addr, timeType)
		if err != nil {
			return nil, err
		}
		return d.appendLeaf(nil, v.(time.Time).UTC())
	}
	text, err := d.AppendJSON(nil, id, addr)
	if (d.k.Kind(id) == ir.Slice || d.k.Wire(id) == ir.WireMap) && d.isEmptyText(id, text) {
		text = []byte("null")
	}
	return text, err
}

// Matches reports whether the value at addr fits a pattern.
func (d *Dynamic) Matches(p *Pattern, addr heap.Addr) (bool, error) {
	switch {
	case p.whole != nil:
		text, err := d.normalText(p.id, addr)
		return bytes.Equal(text, p.whole), err
	case p.raw != nil:
		return d.matchesRaw(p, addr)
	case p.target != nil:
		if target := heap.Addr(d.Mem.Load(addr, 4)); target != 0 {
			return d.Matches(p.target, target)
		}
		return false, nil
	case p.entries != nil:
		return d.matchesEntries(p, addr)
	case p.items != nil:
		r, err := d.elems(p.id, addr)
		ok := err == nil && r.n == len(p.items)
		for i := 0; ok && i < r.n; i++ {
			ok, err = d.Matches(p.items[i], r.at(i))
		}
		return ok, err
	}
	for _, f := range p.fields {
		at, ok := d.locate(&f.member, addr, false)
		if !ok {
			return false, nil
		}
		if ok, err := d.Matches(f.Pattern, at); !ok {
			return false, err
		}
	}
	return true, nil
}

func (d *Dynamic) matchesEntries(p *Pattern, addr heap.Addr) (bool, error) {
	keys, values, err := d.entries(p.id, addr)
	if err != nil {
		return false, err
	}
	found := map[string]bool{}
	for i := range keys.n {
		text, err := d.normalText(keys.elem, keys.at(i))
		if err != nil {
			return false, err
		}
		if part := p.entries[string(text)]; part != nil {
			found[string(text)], err = d.Matches(part, values.at(i))
			if !found[string(text)] {
				return false, err
			}
		}
	}
	return len(found) == len(p.entries), nil
}

// matchesRaw compares a json.RawMessage by its meaning. One that is not JSON matches nothing.
func (d *Dynamic) matchesRaw(p *Pattern, addr heap.Addr) (bool, error) {
	v, err := d.loadLeaf(p.id, addr, bytesType)
	if err != nil {
		return false, err
	}
	text := v.([]byte)
	if len(text) == 0 {
		return p.raw.IsNull(), nil
	}
	if !d.count(len(text), 2*boxSize) {
		return false, ErrTooLarge
	}
	d.Mem.Charge(indirectFuel * int64(len(text)))
	doc, err := jsondoc.Parse(text)
	return err == nil && covers(p.raw, doc), nil
}

// covers reports whether some JSON fits a pattern.
func covers(pattern, v *jsondoc.Value) bool {
	switch {
	case pattern.IsObject():
		for _, want := range pattern.Parts {
			fits := func(m *jsondoc.Value) bool { return m.Key == want.Key && covers(want, m) }
			if !v.IsObject() || !slices.ContainsFunc(v.Parts, fits) {
				return false
			}
		}
		return true
	case pattern.IsList():
		return v.IsList() && slices.EqualFunc(pattern.Parts, v.Parts, covers)
	case pattern.IsString():
		return v.IsString() && pattern.Unquoted() == v.Unquoted()
	}
	return bytes.Equal(pattern.Text, v.Text)
}
