package engine

import (
	"bytes"

	"github.com/cordon/cordon/internal/ir"
)

const (
	searchCost = 16
	// A search pays for each stretch before it looks. Stretches double, so an early find pays for little more.
	firstStretch, longestStretch = 256, 32 << 10
)

func (op hostOp) index() {
	needle, text := op.viewOperand(0, 1), op.viewOperand(1, 1)
	op.require(len(needle) >= 1 && len(needle) <= ir.MaxNeedle, "a needle of 1 to 64 bytes")
	found := -1
	for from, stretch := 0, firstStretch; found < 0; from, stretch = from+stretch, min(2*stretch, longestStretch) {
		part := text[from:min(from+stretch+len(needle)-1, len(text))]
		if len(needle) == 1 {
			op.heap.Charge(searchCost + int64(len(part)/8))
		} else {
			op.heap.Charge(searchCost + int64(2*len(part))) // most of the needle may match at every byte
		}
		if i := bytes.Index(part, needle); i >= 0 {
			found = from + i
		} else if from+len(part) == len(text) {
			break
		}
	}
	op.heap.Store64(op.results, uint64(found))
}

func (op hostOp) countByte() {
	needle, text := op.viewOperand(0, 1), op.viewOperand(1, 1)
	op.require(len(needle) == 1, "a needle of one byte")
	total := 0
	for from := 0; from < len(text); from += longestStretch {
		part := text[from:min(from+longestStretch, len(text))]
		op.heap.Charge(searchCost + int64(len(part)/2))
		total += bytes.Count(part, needle)
	}
	op.heap.Store64(op.results, uint64(total))
}
