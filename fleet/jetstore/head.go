package jetstore

import (
	"cmp"
	"slices"
	"time"
)

// maxReceipts is how many writers a head remembers.
const maxReceipts = 32

// A head is the state of a space. Once it is shared, neither it nor its slices change.
type head struct {
	// seq, bytes and stored are those of its message, or zero if the space has never had one.
	seq    uint64
	bytes  int
	stored time.Time

	name string
	// version counts the heads so far, and nextID the parts.
	version, nextID uint64
	// height counts the levels of pages above the leaves.
	height uint64
	top    ref
	// changes, in order of key, override the tree. hidden counts the bytes of what they override.
	changes []entry
	hidden  uint64
	// garbage, in order, has the parts that any writer may remove.
	garbage []span
	// receipts has the last write of each recent writer, oldest first. forgotten is the version of the last to be dropped.
	receipts  []receipt
	forgotten uint64
}

// A receipt lets a writer that got no answer find out whether its head was stored.
type receipt struct{ writer, serial, version uint64 }

// sign makes a copy of a head into its successor.
func (h *head) sign(writer, serial uint64) receipt {
	h.version++
	r := receipt{writer, serial, h.version}
	h.receipts = append(slices.DeleteFunc(slices.Clone(h.receipts), func(r receipt) bool { return r.writer == writer }), r)
	if len(h.receipts) > maxReceipts {
		h.forgotten, h.receipts = h.receipts[0].version, h.receipts[1:]
	}
	return r
}

// discard adds to the garbage.
func (h *head) discard(spans ...span) {
	all := slices.Concat(h.garbage, spans)
	slices.SortFunc(all, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	h.garbage = nil
	for _, s := range all {
		if last := len(h.garbage) - 1; last >= 0 && h.garbage[last].first+h.garbage[last].count == s.first {
			h.garbage[last].count += s.count
		} else {
			h.garbage = append(h.garbage, s)
		}
	}
}

// collect takes no more than most parts from the garbage, and returns their removals.
func (h *head) collect(most int) (removals []part) {
	h.garbage = slices.Clone(h.garbage)
	for len(h.garbage) > 0 && len(removals) < most {
		s := &h.garbage[0]
		removals = append(removals, part{id: s.first})
		s.first++
		if s.count--; s.count == 0 {
			h.garbage = h.garbage[1:]
		}
	}
	return removals
}
