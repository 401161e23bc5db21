package overlay

import (
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// A pair is two underlying types.
type pair struct{ have, want ir.TypeID }

const (
	// maxRemembered bounds the answers that a resolver keeps.
	maxRemembered = 1024
	// maxPairs bounds the memory of one comparison. Types that need more are not alike.
	maxPairs = 1 << 14
)

func (r *Resolver) count(o Object, offset uint32, want ir.TypeID, limit uint32) uint32 {
	size := r.size(want)
	if size == 0 {
		return limit
	}
	limit = min(limit, (o.Size-offset)/size)
	if limit == 0 {
		return 0
	}
	if r.inGo(want).plain {
		return r.plainBytes(o, offset, limit*size) / size
	}
	n := r.repeats(o, offset, want)
	if n >= limit {
		return limit
	}
	for origin := r.GoOffset(o, offset); n < limit; n++ {
		var targets []pair
		if !r.covers(o, offset+n*size, origin+uint64(n)*r.inGo(want).size, want, &targets) || !r.allAlike(targets) {
			break
		}
	}
	return n
}

// plainBytes returns how many bytes at an offset, up to limit, hold no reference and lie as in Go.
func (r *Resolver) plainBytes(o Object, offset, limit uint32) uint32 {
	if r.inGo(o.Type).plain {
		return limit
	}
	shift := r.GoOffset(o, offset) - uint64(offset)
	for at := offset; at < offset+limit; {
		p := r.piece(o, at)
		if p.count == 0 {
			break
		}
		if !r.inGo(p.typ).plain || p.goStart-uint64(p.start) != shift {
			return min(max(p.start, offset)-offset, limit)
		}
		at = r.end(p)
	}
	return limit
}

// repeats counts the values at an offset that the object itself has in a row, and that are like want.
func (r *Resolver) repeats(o Object, offset uint32, want ir.TypeID) uint32 {
	for s, ok := r.whole(o), true; ok; s, ok = r.inner(s, offset) {
		s = r.from(s, offset)
		if s.count == 0 {
			break
		}
		if s.start == offset && r.size(s.typ) == r.size(want) && r.isAlike(r.pairOf(s.typ, want)) {
			return s.count
		}
	}
	return 0
}

func (r *Resolver) pairOf(have, want ir.TypeID) pair {
	return pair{r.types.Underlying(have), r.types.Underlying(want)}
}

// covers reports whether one value of a type fits at a place, provided that the
// targets of its pointers and slices are alike. It adds those to targets.
func (r *Resolver) covers(o Object, offset uint32, goOffset uint64, want ir.TypeID, targets *[]pair) bool {
	view := Object{want, r.size(want)}
	for at := uint32(0); at < view.Size; {
		have, w := r.piece(o, offset+at), r.piece(view, at)
		w.start, w.goStart = w.start+offset, w.goStart+goOffset
		hasMore, wantsMore := have.count > 0 && have.start < offset+view.Size, w.count > 0
		switch {
		case !hasMore && !wantsMore:
			return true
		case !wantsMore || hasMore && r.end(have) <= w.start: // it faces padding
			if !r.inGo(have.typ).plain {
				return false
			}
			at = r.end(have) - offset
		case !hasMore || r.end(w) <= have.start:
			if !r.inGo(w.typ).plain {
				return false
			}
			at = r.end(w) - offset
		case r.faces(have, w, targets):
			at = min(r.end(have), r.end(w)) - offset
		default:
			return false
		}
	}
	return true
}

// faces is covers for two pieces that overlap.
func (r *Resolver) faces(have, want run, targets *[]pair) bool {
	if have.goStart-uint64(have.start) != want.goStart-uint64(want.start) {
		return false
	}
	if a, b := r.inGo(have.typ).plain, r.inGo(want.typ).plain; a || b {
		return a && b
	}
	a, b := r.types.Under(have.typ), r.types.Under(want.typ)
	switch {
	case have.start != want.start || a.Kind != b.Kind:
		return false
	case a.Kind == ir.Pointer || a.Kind == ir.Slice:
		if p := r.pairOf(a.Elem, b.Elem); p.have != p.want {
			*targets = append(*targets, p)
		}
		return len(*targets) <= maxPairs
	}
	return r.types.Underlying(have.typ) == r.types.Underlying(want.typ)
}

func (r *Resolver) allAlike(pairs []pair) bool {
	for _, p := range pairs {
		if !r.isAlike(p) {
			return false
		}
	}
	return true
}

// isAlike reports whether whatever is stored as one type can be loaded as the other.
func (r *Resolver) isAlike(p pair) bool {
	if p.have == p.want {
		return true
	}
	r.charge(stepCost)
	alike, ok := r.alike[p]
	if !ok {
		alike = r.compare(p)
		if r.alike == nil || len(r.alike) >= maxRemembered {
			r.alike = map[pair]bool{}
		}
		r.alike[p] = alike
	}
	return alike
}

// compare assumes that each pair is alike until it finds otherwise, since types
// can refer to themselves.
func (r *Resolver) compare(first pair) bool {
	assumed := map[pair]bool{}
	for todo := []pair{first}; len(todo) > 0; {
		p := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		r.charge(2 * stepCost)
		if p.have == p.want || assumed[p] {
			continue
		}
		assumed[p] = true
		size := r.size(p.have)
		if size != r.size(p.want) || size == layout.MaxSize || r.inGo(p.have).size != r.inGo(p.want).size || len(assumed) > maxPairs {
			return false
		}
		if a, b := r.types.Under(p.have), r.types.Under(p.want); a.Kind == ir.Array && b.Kind == ir.Array && a.Len == b.Len && size > 0 {
			todo = append(todo, r.pairOf(a.Elem, b.Elem))
		} else if !r.covers(Object{p.have, size}, 0, 0, p.want, &todo) {
			return false
		}
	}
	return true
}
