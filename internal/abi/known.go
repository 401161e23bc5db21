package abi

import "github.com/cordon/cordon/internal/ir"

// What the engine has found out for package unsafe lies at Module.Known, so that code need not ask
// twice. One table gives the [Place] of an address, and the other the answer to a question about a
// place. Only the engine adds answers, each after its whole check. It believes nothing that it reads there.
const (
	// KnownMoved is the entry for the result of the last move, which is mostly used at once.
	KnownMoved = 0
	// KnownAddresses is the first table. An entry is an address, and at EntryPlace its place.
	KnownAddresses = KnownMoved + EntrySize
	// KnownAnswers is the second. What precedes it holds only until an object is next freed.
	// An entry is a question, its answer and a place. Entries come in pairs, the newer first.
	KnownAnswers = KnownAddresses + EntrySize<<AddressBits
	KnownSize    = KnownAnswers + 2*EntrySize<<AnswerBits

	EntrySize   = 16
	EntryAnswer = 4
	EntryPlace  = 8

	// AddressBits and AnswerBits are the widths of the tables' indexes.
	AddressBits = 9
	AnswerBits  = 10
	// KnownFactor hashes: an index is the top bits of a product with it.
	KnownFactor = 0x9e3779b97f4a7c15
)

// A Place is all that a check sees of an address: its object's type and size, and in the low bits its offset there.
// The zero Place has no answers.
//
// A question about it is the handle of a type, or 0 for that of the value that begins there. The answer is
// that handle, if the type fits. For a place plus [Moving], the question is a number of Go's
// bytes, and the answer the real distance. Both are signed. An answer of 0 is none.
// In an object of bytes there is no need to ask: any place can be moved to, and any numbers fit.
type Place uint64

// Moving marks a place in a question about a move.
const Moving Place = 1 << 63

// The widths of a place's type, and of its size and its offset.
const (
	PlaceTypeBits = 23
	PlaceSizeBits = 20
)

// PlaceOf returns 0 if the numbers are too large. The offset must not exceed the size.
func PlaceOf(t ir.TypeID, size, offset uint32) Place {
	if t == ir.NoType || t >= 1<<PlaceTypeBits || size >= 1<<PlaceSizeBits {
		return 0
	}
	return Place(t)<<(2*PlaceSizeBits) | Place(size)<<PlaceSizeBits | Place(offset)
}

// AddressEntry returns the offset of the entry for an address.
func AddressEntry(p Addr) uint32 {
	return KnownAddresses + uint32(uint64(p)*KnownFactor>>(64-AddressBits))*EntrySize
}

// QuestionShift puts a question beside the offset of a place, for hashing.
const QuestionShift = 12

// AnswerEntries returns the offset of the pair of entries for a question.
func AnswerEntries(at Place, question uint32) uint32 {
	return KnownAnswers + uint32((uint64(at)+uint64(question)<<QuestionShift)*KnownFactor>>(64-AnswerBits))*2*EntrySize
}
