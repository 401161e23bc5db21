package marshal

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/cordon/cordon/internal/heap"
	"github.com/cordon/cordon/internal/ir"
)

// maxEmbedding bounds the levels of embedded structs whose fields JSON promotes.
const maxEmbedding = 16

// findMember returns the index of a name among the members of type id. In JSON, any case will do.
func (d *Dynamic) findMember(id ir.TypeID, all []member, name string, isJSON bool) (int, error) {
	d.Mem.Charge(int64(len(all)))
	i := slices.IndexFunc(all, func(m member) bool { return m.name == name })
	if i < 0 && isJSON {
		i = slices.IndexFunc(all, func(m member) bool { return strings.EqualFold(m.name, name) })
	}
	if i >= 0 {
		return i, nil
	}
	problem := fmt.Sprintf("has the field %q, which %s does not have", name, TypeString(d.k, id))
	if d.Strict && len(all) > 0 {
		problem += "; it has " + memberNames(all)
	}
	return 0, &mismatch{problem: problem}
}

// memberNames lists the first few members, for a message.
func memberNames(members []member) string {
	var s speller
	for i, m := range members {
		if i > 0 {
			s.put(", ")
		}
		s.put(m.name)
	}
	return s.String()
}

// A member is a field that crosses.
type member struct {
	name   string
	typ    ir.TypeID
	offset uint32
	// What its JSON tag says: whether that gives the name, and the options omitempty, omitzero and string.
	tagged, omitEmpty, omitZero, quoted bool
	// ambiguous says that it is promoted by two ways at once.
	ambiguous bool
	// A field promoted through an embedded pointer has its offset from that pointer's target.
	through *member
	order   []int // the numbers of the fields that lead to it
}

// locate finds a member of the struct at addr. A nil pointer on the way is set if create is true.
func (d *Dynamic) locate(m *member, addr heap.Addr, create bool) (_ heap.Addr, ok bool) {
	if m.through == nil {
		return addr + m.offset, true
	}
	d.Mem.Charge(indirectFuel)
	addr, ok = d.locate(m.through, addr, create)
	if !ok {
		return 0, false
	}
	target := heap.Addr(d.Mem.Load(addr, 4))
	if target == 0 && create {
		target = d.Mem.Alloc(d.k.Under(m.through.typ).Elem, 1)
		d.Mem.Store(addr, 4, uint64(target))
	}
	return target + m.offset, target != 0
}

func (d *Dynamic) goMembers(id ir.TypeID) (members []member) {
	fields := d.k.Under(id).Fields
	d.Mem.Charge(int64(len(fields)))
	for i, f := range fields {
		if f.Pkg == ir.NoPkg {
			members = append(members, member{name: f.Name, typ: f.Type, offset: d.layouts.Of(id).Offsets[i]})
		}
	}
	return members
}

// jsonMembers lists the fields of a struct under their JSON names, with those of embedded structs in their place.
func (d *Dynamic) jsonMembers(id ir.TypeID) []member {
	members, ok := d.members[id]
	if ok {
		return members
	}
	byName := map[string][]member{}
	for _, m := range d.promoted(id) {
		byName[m.name] = append(byName[m.name], m)
	}
	for _, rivals := range byName {
		if m, ok := d.dominant(rivals); ok {
			members = append(members, m)
		}
	}
	slices.SortFunc(members, func(a, b member) int { return slices.Compare(a.order, b.order) })
	if d.members == nil {
		d.members = map[ir.TypeID][]member{}
	}
	d.members[id] = members
	d.Size += int64(len(members)) * 4 * boxSize
	return members
}

// promoted lists the fields that JSON sees in a struct and in those that it embeds, the shallowest first.
func (d *Dynamic) promoted(id ir.TypeID) (members []member) {
	queue, visited := []*member{{typ: id}}, map[ir.TypeID]*member{id: {}}
	for ; len(queue) > 0; queue = queue[1:] {
		outer := queue[0]
		for i, f := range d.k.Under(outer.typ).Fields {
			d.Mem.Charge(indirectFuel + int64(len(f.Tag)))
			tag := reflect.StructTag(f.Tag).Get("json")
			if f.Pkg != ir.NoPkg || tag == "-" {
				continue
			}
			m := d.newMember(f, tag)
			m.offset = outer.offset + d.layouts.Of(outer.typ).Offsets[i]
			m.through, m.order, m.ambiguous = outer.through, append(slices.Clip(outer.order), i), outer.ambiguous

			inner := &member{typ: m.typ, offset: m.offset, through: m.through, order: m.order}
			if t := d.k.Under(f.Type); t.Kind == ir.Pointer {
				inner = &member{typ: t.Elem, through: &m, order: m.order}
			}
			switch first := visited[inner.typ]; {
			case !f.Embedded || m.tagged || d.k.Kind(inner.typ) != ir.Struct || d.k.Wire(inner.typ) != "" || len(m.order) >= maxEmbedding:
				members = append(members, m)
			case first == nil:
				visited[inner.typ], queue = inner, append(queue, inner)
			case len(first.order) == len(inner.order):
				first.ambiguous = true
			}
		}
	}
	return members
}

func (d *Dynamic) newMember(f ir.Field, tag string) member {
	m := member{name: f.Name, typ: f.Type}
	name, options, _ := strings.Cut(tag, ",")
	if name != "" && (d.Recorded || !strings.ContainsFunc(name, reservedInTag)) {
		m.name, m.tagged = name, true
	}
	for option := range strings.SplitSeq(options, ",") {
		switch option {
		case "omitempty":
			m.omitEmpty = true
		case "omitzero":
			m.omitZero = true
		case "string":
			m.quoted = !d.Recorded && d.quotable(f.Type)
		}
	}
	return m
}

// reservedInTag reports whether package json ignores a name that has r in it.
func reservedInTag(r rune) bool {
	if r > unicode.MaxASCII {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}
	return unicode.IsControl(r) || strings.ContainsRune("\"'`\\", r)
}

// quotable reports whether the tag option string applies to a field of a type.
// The compiler leaves it on a deferred value only where it does.
func (d *Dynamic) quotable(id ir.TypeID) bool {
	id = d.pointee(id)
	kind := d.k.Kind(id)
	return kind == ir.Bool || kind == ir.String || kind.IsInteger() || kind.IsFloat() || d.k.JSON(id) != ""
}

// pointee returns what a field's unnamed pointer leads to, or else the field's own type.
// It follows two, since settings have each field behind a pointer of their own.
func (d *Dynamic) pointee(id ir.TypeID) ir.TypeID {
	for range 2 {
		if t := &d.k.Types[id]; t.Kind == ir.Pointer && !t.Named() {
			id = t.Elem
		}
	}
	return id
}

// dominant picks among the fields of one name as package json does: the
// shallowest, and of those the tagged one. If that leaves several, JSON has none.
func (d *Dynamic) dominant(rivals []member) (_ member, ok bool) {
	if d.Recorded {
		return rivals[0], true
	}
	depth := len(rivals[0].order)
	rivals = slices.DeleteFunc(rivals, func(m member) bool { return len(m.order) > depth })
	if slices.ContainsFunc(rivals, func(m member) bool { return m.tagged }) {
		rivals = slices.DeleteFunc(rivals, func(m member) bool { return !m.tagged })
	}
	return rivals[0], len(rivals) == 1 && !rivals[0].ambiguous
}
