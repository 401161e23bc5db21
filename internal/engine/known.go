package engine

import (
	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
)

// What follows lets the kernel's code answer by itself from now on: see abi.Place.

// tellPlace enters a place for its address, and returns it, or 0 if it cannot be entered.
func (op hostOp) tellPlace(at place) abi.Place {
	known, key := op.in.p.module.Known, abi.PlaceOf(at.Type, at.Size, at.offset)
	if known == 0 || key == 0 || !at.found {
		return 0
	}
	op.storePlace(known+abi.AddressEntry(at.base+at.offset), at.base+at.offset, key)
	return key
}

func (op hostOp) storePlace(entry Addr, word uint32, key abi.Place) {
	op.heap.Store32(entry, word)
	op.heap.Store64(entry+abi.EntryPlace, uint64(key))
}

func (op hostOp) tellAnswer(key abi.Place, question, answer uint32) {
	entry := op.in.p.module.Known + abi.AnswerEntries(key, question)
	if op.heap.Load32(entry) != question || op.heap.Load64(entry+abi.EntryPlace) != uint64(key) {
		pair := op.heap.View(entry, 2*abi.EntrySize)
		copy(pair[abi.EntrySize:], pair)
	}
	op.storePlace(entry, question, key)
	op.heap.Store32(entry+abi.EntryAnswer, answer)
}

// tellFit tells that a type fits at a place. The question is its handle, or 0 if it is the place's own.
func (op hostOp) tellFit(at place, question uint32, t ir.TypeID) {
	if key := op.tellPlace(at); key != 0 {
		op.tellAnswer(key, question, op.in.types.Handle(t))
	}
}

// tellMove tells that n of Go's bytes lead from a place to an offset.
func (op hostOp) tellMove(at place, n int64, offset uint32) {
	key := op.tellPlace(at)
	if key == 0 {
		return
	}
	op.storePlace(op.in.p.module.Known+abi.KnownMoved, at.base+offset, abi.PlaceOf(at.Type, at.Size, offset))
	if n == int64(int32(n)) && at.Type != ir.TUint8 {
		op.tellAnswer(key|abi.Moving, uint32(n), offset-at.offset)
	}
}
