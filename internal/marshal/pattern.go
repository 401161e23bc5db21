package marshal

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
)

// A Pattern is JSON that values of one type can be compared with. An object asks
// only for the fields or keys that it names, so {} matches anything.
type Pattern struct {
	id ir.TypeID
	// whole is the text of the one value that matches, or nil if the parts decide.
	whole   []byte
	target  *Pattern
	items   []*Pattern // not nil for a list
	fields  []fieldPattern
	entries map[string]*Pattern // by the text of the key
}

type fieldPattern struct {
	member
	*Pattern
}

// Pattern checks a result of [ParseJSON] against a type. An error names the part
// at fault, by a path that begins with name. It uses Mem only as scratch.
func (d *Dynamic) Pattern(id ir.TypeID, parsed any, name string) (*Pattern, error) {
	p, err := d.pattern(id, parsed.(jsonValue).v)
	return p, within(name, err)
}

func (d *Dynamic) pattern(id ir.TypeID, v any) (p *Pattern, err error) {
	defer func() { d.nesting-- }()
	if err := d.nest(); err != nil {
		return nil, err
	}
	p, t := &Pattern{id: id}, d.k.Under(id)
	object, isObject := v.(map[string]any)
	list, isList := v.([]any)
	switch key, elem, isMap := mapParts(d.k, id); {
	case isObject && len(object) == 0:
	case t.Kind == ir.Pointer && v != nil:
		p.target, err = d.pattern(t.Elem, v)
	case isObject && isMap && d.k.Wire(id) == ir.WireMap:
		err = d.entryPatterns(p, key, elem, object)
	case isObject && t.Kind == ir.Struct && d.k.Wire(id) == "":
		err = d.fieldPatterns(p, object)
	case isList && (t.Kind == ir.Slice || t.Kind == ir.Array && t.Len == uint64(len(list))):
		p.items = make([]*Pattern, len(list))
		for i := 0; i < len(list) && err == nil; i++ {
			p.items[i], err = d.pattern(t.Elem, list[i])
			err = within(fmt.Sprintf("[%d]", i), err)
		}
	default:
		p.whole, err = d.normalize(id, jsonValue{v})
	}
	return p, err
}

func (d *Dynamic) entryPatterns(p *Pattern, key, elem ir.TypeID, object map[string]any) error {
	p.entries = map[string]*Pattern{}
	for _, e := range d.jsonEntries(key, object) {
		text, err := d.normalize(key, e.key)
		if err != nil {
			return within("[key]", err)
		}
		if p.entries[string(text)], err = d.pattern(elem, object[e.name]); err != nil {
			return within("["+e.name+"]", err)
		}
	}
	return nil
}

func (d *Dynamic) fieldPatterns(p *Pattern, object map[string]any) error {
	all := d.jsonMembers(p.id)
	for _, name := range slices.Sorted(maps.Keys(object)) {
		i, err := d.findMember(p.id, all, name, true)
		if err != nil {
			return err
		}
		part, err := d.pattern(all[i].typ, object[name])
		if err != nil {
			return within("."+name, err)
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
func (d *Dynamic) normalText(id ir.TypeID, addr engine.Addr) ([]byte, error) {
	if d.leafType(id) == timeType {
		v, err := d.loadLeaf(id, addr, timeType)
		if err != nil {
			return nil, err
		}
		return d.appendLeaf(nil, v.(time.Time).UTC())
	}
	text, err := d.AppendJSON(nil, id, addr)
	if (d.k.Kind(id) == ir.Slice || d.k.Wire(id) == ir.WireMap) && d.isEmpty(id, text) {
		text = []byte("null")
	}
	return text, err
}

// Matches reports whether the value at addr fits a pattern.
func (d *Dynamic) Matches(p *Pattern, addr engine.Addr) (bool, error) {
	switch {
	case p.whole != nil:
		text, err := d.normalText(p.id, addr)
		return bytes.Equal(text, p.whole), err
	case p.target != nil:
		if target := engine.Addr(d.Mem.Load(addr, 4)); target != 0 {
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

func (d *Dynamic) matchesEntries(p *Pattern, addr engine.Addr) (bool, error) {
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
			if found[string(text)], err = d.Matches(part, values.at(i)); !found[string(text)] {
				return false, err
			}
		}
	}
	return len(found) == len(p.entries), nil
}
