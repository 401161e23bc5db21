package overlay

import "github.com/cordon/cordon/internal/ir"

// A codec asks the same few questions of every value of a type, so a resolver keeps its
// latest answers. Which it has depends only on the instance's history, as fuel must.

type topic uint8

const (
	topicMove topic = 1 + iota
	topicCell
	topicCount
)

type question struct {
	Object
	offset uint32
	topic  topic
	detail uint64
}

type answer struct {
	question
	cell Cell // or, in Start, an offset or a count
	ok   bool
}

// The table of answers doubles as misses add up.
const minAnswers, maxAnswers = 32, 2048

// recall returns the place for the answer to q, and whether it is there.
func (r *Resolver) recall(q question) (*answer, bool) {
	const cost, odd = 8, 0x9e3779b97f4a7c15
	r.charge(cost)
	if r.misses >= 2*len(r.answers) && len(r.answers) < maxAnswers {
		r.answers, r.misses = make([]answer, max(2*len(r.answers), minAnswers)), 0
	}
	h := ((uint64(q.Type)<<32|uint64(q.offset))*odd + q.detail + uint64(q.topic)<<56) * odd
	a := &r.answers[h>>40&uint64(len(r.answers)-1)]
	if a.question == q {
		return a, true
	}
	r.misses++
	return a, false
}

// Move returns the offset that lies n of Go's bytes past another. It reports false for
// one outside the object, in padding that only Go has, or within a word of a reference.
func (r *Resolver) Move(o Object, offset uint32, n int64) (uint32, bool) {
	if r.inGo(o.Type).plain {
		sum := uint64(offset) + uint64(n)
		return uint32(sum), sum <= uint64(o.Size)
	}
	q := question{o, offset, topicMove, uint64(n)}
	a, known := r.recall(q)
	if !known {
		sum, ok := r.realOffset(o, r.GoOffset(o, offset)+uint64(n))
		*a = answer{q, Cell{Start: sum}, ok}
	}
	return a.cell.Start, a.ok
}

// CellAt returns the cell that covers an offset, if one does.
func (r *Resolver) CellAt(o Object, offset uint32) (Cell, bool) {
	q := question{o, offset, topicCell, 0}
	a, known := r.recall(q)
	if !known {
		cell, ok := r.cellAt(o, offset)
		*a = answer{q, cell, ok}
	}
	return a.cell, a.ok
}

// Count returns how many values of a type, up to limit, fit side by side at an offset.
func (r *Resolver) Count(o Object, offset uint32, want ir.TypeID, limit uint32) uint32 {
	if r.inGo(o.Type).plain {
		return r.count(o, offset, want, limit)
	}
	q := question{o, offset, topicCount, uint64(want)<<32 | uint64(limit)}
	a, known := r.recall(q)
	if !known {
		*a = answer{question: q, cell: Cell{Start: r.count(o, offset, want, limit)}}
	}
	return a.cell.Start
}
