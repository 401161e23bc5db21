// Package typetable holds the types of one instance: those of its kernel, and
// those that reflection makes as it runs.
//
// A [Spec] describes an unnamed type by its parts, and comes from the kernel, so
// it is untrusted. [Table.Find] looks for that type, and [Table.Add] makes it. All
// that is known of a made type, its layout above all, is derived here from types
// that the table already has. So no made type contains itself, and none has code.
//
// The package does not meter or count memory. Its callers do, by [Footprint].
package typetable

import (
	"maps"
	"slices"
	"sync"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// Static is what the tables of all of a kernel's instances share. It is safe for concurrent use.
type Static struct {
	k      *ir.Kernel
	layout *layout.Table
	first  ir.TypeID
	// index finds the unnamed types of each kind.
	index [ir.Ref]func() map[key]ir.TypeID
}

// NewStatic describes a verified kernel. The first type that an instance makes has the id first.
func NewStatic(k *ir.Kernel, types *layout.Table, first ir.TypeID) *Static {
	s := &Static{k: k, layout: types, first: first}
	for kind := range s.index {
		s.index[kind] = sync.OnceValue(func() map[key]ir.TypeID { return s.indexKind(ir.Kind(kind)) })
	}
	return s
}

// A Table holds the types of one instance. Its methods take only ids that it has.
type Table struct {
	static *Static
	made   []*made
	index  map[key]ir.TypeID
	shared bool // index belongs to other tables too
}

// A made is a type that the kernel lacks. It never changes.
type made struct {
	ir.Type
	layout   layout.Layout
	packages []string  // of the fields
	rep      ir.TypeID // see Spec.Rep
	promoter ir.TypeID
	depth    int // of made values inside one another
}

// Table returns one with only the kernel's types.
func (s *Static) Table() Table { return Table{static: s} }

// Share lets any number of goroutines copy t as it now is, by assignment, and use their copies.
func (t *Table) Share() { t.made, t.shared = slices.Clip(t.made), true }

// NumMade counts the types that have been added.
func (t *Table) NumMade() int { return len(t.made) }

// madeAt returns the made type with an id, or nil.
func (t *Table) madeAt(id ir.TypeID) *made {
	if id < t.static.first || int(id-t.static.first) >= len(t.made) {
		return nil
	}
	return t.made[id-t.static.first]
}

// Has reports whether an id is that of a type.
func (t *Table) Has(id ir.TypeID) bool {
	return id != ir.NoType && (int(id) < len(t.static.k.Types) || t.madeAt(id) != nil)
}

// ByHandle returns the type with a handle that a kernel gave, or ir.NoType.
func (t *Table) ByHandle(handle uint32) ir.TypeID {
	if id := ir.TypeID(handle >> abi.KindBits); t.Has(id) {
		return id
	}
	return ir.NoType
}

// Handle is abi.Handle.
func (t *Table) Handle(id ir.TypeID) uint32 { return uint32(id)<<abi.KindBits | uint32(t.Kind(id)) }

// Type returns a type's definition, which must not be changed.
func (t *Table) Type(id ir.TypeID) *ir.Type {
	if m := t.madeAt(id); m != nil {
		return &m.Type
	}
	return &t.static.k.Types[id]
}

// Kind returns a type's kind.
func (t *Table) Kind(id ir.TypeID) ir.Kind { return t.Type(id).Kind }

// Underlying returns a type's underlying type.
func (t *Table) Underlying(id ir.TypeID) ir.TypeID {
	if typ := t.Type(id); typ.Named() {
		return typ.Underlying
	}
	return id
}

// Under returns the definition of a type's underlying type.
func (t *Table) Under(id ir.TypeID) *ir.Type { return t.Type(t.Underlying(id)) }

// Representation returns the unnamed type that says what is in the memory of a
// value: the underlying type, unless the type was made with a Rep.
func (t *Table) Representation(id ir.TypeID) ir.TypeID {
	if m := t.madeAt(id); m != nil && m.rep != ir.NoType {
		return m.rep
	}
	return t.Underlying(id)
}

// Layout returns a type's layout.
func (t *Table) Layout(id ir.TypeID) *layout.Layout {
	if m := t.madeAt(id); m != nil {
		return &m.layout
	}
	return t.static.layout.Of(id)
}

// String spells a type as reflect does, in at most about limit bytes.
func (t *Table) String(id ir.TypeID, limit int) string { return t.static.k.Spell(id, t.Type, limit) }

// FieldPackage returns the path of the package of a struct's field, or "" if that is exported.
func (t *Table) FieldPackage(id ir.TypeID, i int) string {
	if m := t.madeAt(id); m != nil {
		return m.packages[i]
	}
	return t.static.k.PackagePath(t.Under(id).Fields[i].Pkg)
}

// Promoter returns the kernel's type whose methods a made struct has, or ir.NoType.
// A value of it lies at the struct's own address.
func (t *Table) Promoter(id ir.TypeID) ir.TypeID {
	if m := t.madeAt(id); m != nil {
		return m.promoter
	}
	return ir.NoType
}

// Missing is ir.Kernel.Missing. The interface is the kernel's, since none is ever made.
func (t *Table) Missing(id, iface ir.TypeID) (sel ir.SelectorID, missing bool) {
	k := t.static.k
	m := t.madeAt(id)
	if m == nil {
		return k.Missing(id, iface)
	}
	for _, sel := range k.Under(iface).Requires {
		if _, has := k.Method(m.promoter, sel); !has || !k.Promotes(sel) {
			return sel, true
		}
	}
	return 0, false
}

// Find returns the type that a valid spec describes, or ir.NoType. Without a Rep, that may be one of the kernel's.
func (t *Table) Find(spec *Spec) ir.TypeID {
	key := spec.key()
	if id, ok := t.index[key]; ok {
		return id
	}
	return t.static.index[spec.Kind]()[key]
}

// Add makes the type that a valid, makeable spec describes, which Find has not found, and keeps the spec's lists.
// It returns ir.NoType if values would lie too deep inside one another.
func (t *Table) Add(spec *Spec) ir.TypeID {
	m := &made{Type: spec.definition(), packages: spec.Packages, rep: t.Underlying(spec.Rep)}
	for _, part := range spec.held() {
		if inner := t.madeAt(part); inner != nil {
			m.depth = max(m.depth, inner.depth+1)
		}
	}
	if m.depth >= ir.MaxTypeDepth {
		return ir.NoType
	}
	m.layout = layout.Compose(&m.Type, t.Layout)
	if len(m.Fields) > 0 && m.Fields[0].Embedded {
		m.promoter = t.Promoter(m.Fields[0].Type)
		if len(t.Type(m.Fields[0].Type).Methods) > 0 {
			m.promoter = m.Fields[0].Type
		}
	}
	if t.shared || t.index == nil {
		own := make(map[key]ir.TypeID, len(t.index))
		maps.Copy(own, t.index)
		t.index, t.shared = own, false
	}
	id := t.static.first + ir.TypeID(len(t.made))
	t.made, t.index[spec.key()] = append(t.made, m), id
	return id
}
