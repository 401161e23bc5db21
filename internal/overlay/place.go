package overlay

import (
	"sort"

	"github.com/cordon/cordon/internal/ir"
)

// An Object is one allocation, global or literal: as many values of Type as fit in Size bytes.
type Object struct {
	Type ir.TypeID
	Size uint32
}

// A Resolver answers for one instance. Offsets that it is given must not exceed the object's size.
type Resolver struct {
	types Types
	sizes Sizes
	made  map[ir.TypeID]*goLayout // for the types beyond sizes
	// charge is told of all work, in fuel. It may leave by a panic.
	charge func(int64)
	alike  map[pair]bool

	answers []answer
	misses  int // since answers last grew
}

// stepCost is the fuel for one step into a type.
const stepCost = 32

// NewResolver returns a resolver that reports its work to charge.
func NewResolver(types Types, sizes Sizes, charge func(int64)) *Resolver {
	return &Resolver{types: types, sizes: sizes, charge: charge}
}

func (r *Resolver) size(t ir.TypeID) uint32 { return r.types.Layout(t).Size }

// A run is count values of a type, side by side at a place in an object.
type run struct {
	typ     ir.TypeID
	count   uint32
	start   uint32
	goStart uint64
}

func (r *Resolver) whole(o Object) run {
	if size := r.size(o.Type); size > 0 {
		return run{typ: o.Type, count: o.Size / size}
	}
	return run{typ: ir.TUint8}
}

func (r *Resolver) end(s run) uint32   { return s.start + s.count*r.size(s.typ) }
func (r *Resolver) goEnd(s run) uint64 { return s.goStart + uint64(s.count)*r.inGo(s.typ).size }

// skip drops the first n values of s.
func (r *Resolver) skip(s run, n uint32) run {
	return run{s.typ, s.count - n, s.start + n*r.size(s.typ), s.goStart + uint64(n)*r.inGo(s.typ).size}
}

// from drops the values of s that end by an offset, which is not before s. If
// that leaves none, the offset is in padding, or at the end.
func (r *Resolver) from(s run, offset uint32) run {
	r.charge(stepCost)
	if offset >= r.end(s) {
		return r.skip(s, s.count)
	}
	return r.skip(s, (offset-s.start)/r.size(s.typ))
}

// field returns field i of the first value of s.
func (r *Resolver) field(s run, i int) run {
	return run{r.types.Under(s.typ).Fields[i].Type, 1, s.start + r.types.Layout(s.typ).Offsets[i], s.goStart + r.inGo(s.typ).offsets[i]}
}

// inner returns the part of the first value of s that is the last to begin by an
// offset. It reports false if that value, which is not empty, has no parts.
func (r *Resolver) inner(s run, offset uint32) (run, bool) {
	switch t := r.types.Under(s.typ); t.Kind {
	case ir.Array:
		return run{t.Elem, uint32(t.Len), s.start, s.goStart}, true
	case ir.Struct:
		offsets := r.types.Layout(s.typ).Offsets
		return r.field(s, sort.Search(len(offsets), func(i int) bool { return s.start+offsets[i] > offset })-1), true
	}
	return s, false
}

// within converts an offset in a value that has no parts, or in plain ones.
func (r *Resolver) within(s run, offset uint32) uint64 {
	return uint64(offset-s.start) * (r.inGo(s.typ).size / uint64(r.size(s.typ)))
}

// GoOffset converts a real offset to Go's.
func (r *Resolver) GoOffset(o Object, offset uint32) uint64 {
	for s := r.whole(o); ; {
		if r.inGo(s.typ).plain {
			return s.goStart + uint64(offset-s.start)
		}
		s = r.from(s, offset)
		if s.count == 0 {
			return s.goStart + uint64(offset-s.start)
		}
		part, ok := r.inner(s, offset)
		if !ok {
			return s.goStart + r.within(s, offset)
		}
		s = part
	}
}

// realOffset is the inverse of GoOffset.
func (r *Resolver) realOffset(o Object, goOffset uint64) (uint32, bool) {
	const word, realWord = 8, 4
	for s := r.whole(o); ; {
		r.charge(stepCost)
		l, rest := r.inGo(s.typ), goOffset-s.goStart
		switch {
		case goOffset >= r.goEnd(s):
			return r.end(s), goOffset == r.goEnd(s)
		case l.plain:
			return s.start + uint32(rest), true
		}
		s, rest = r.skip(s, uint32(rest/l.size)), rest%l.size
		switch t := r.types.Under(s.typ); t.Kind {
		case ir.Array:
			s = run{t.Elem, uint32(t.Len), s.start, s.goStart}
		case ir.Struct:
			s = r.field(s, sort.Search(len(l.offsets), func(i int) bool { return l.offsets[i] > rest })-1)
		default:
			return s.start + uint32(rest/word)*realWord, rest%word == 0
		}
	}
}

// A Cell is a value that is neither a struct nor an array.
type Cell struct {
	Type  ir.TypeID
	Start uint32
	// Into is how far into the value a place lies, as Go counts.
	Into uint64
}

func (r *Resolver) cellAt(o Object, offset uint32) (Cell, bool) {
	for s := r.whole(o); ; {
		s = r.from(s, offset)
		if s.count == 0 {
			return Cell{}, false
		}
		part, ok := r.inner(s, offset)
		if !ok {
			return Cell{s.typ, s.start, r.within(s, offset)}, true
		}
		s = part
	}
}

// piece returns the first piece of an object to end after an offset: plain
// values, or one cell with a reference. Its count is 0 if only padding is left.
func (r *Resolver) piece(o Object, offset uint32) run {
	all := r.whole(o)
	for s, parent := all, all; offset < r.end(all); {
		s = r.from(s, offset)
		if s.count == 0 {
			offset = r.afterPadding(parent, offset)
			s = all
			continue
		}
		if r.inGo(s.typ).plain {
			return s
		}
		part, ok := r.inner(s, offset)
		if !ok {
			s.count = 1
			return s
		}
		s, parent = part, s
	}
	return run{}
}

// afterPadding returns the end of the padding at an offset in the first value of s, a struct.
func (r *Resolver) afterPadding(s run, offset uint32) uint32 {
	l := r.types.Layout(s.typ)
	if i := sort.Search(len(l.Offsets), func(i int) bool { return s.start+l.Offsets[i] > offset }); i < len(l.Offsets) {
		return s.start + l.Offsets[i]
	}
	return s.start + l.Size
}
