package engine

import (
	"crypto/sha256"
	"encoding"
	"encoding/binary"
)

// sha256 lends a kernel the processor's instructions for SHA-256, which WebAssembly lacks.
func (op hostOp) sha256() {
	const (
		words, sliceSize = 8, 12
		// With a unit for each byte, this covers a processor that has no such instructions.
		cost = 256
	)
	stateAt, stateLen := op.loadSlice(op.args)
	if stateLen != words {
		op.misuse("a SHA-256 state has %d words, not %d", words, stateLen)
	}
	at, n := op.loadSlice(op.args + sliceSize)
	blocks := op.heap.View(at, int(n-n%sha256.BlockSize))
	op.heap.Charge(cost)

	// The saved form of a digest is a tag, the state, a partial block and a count. Go keeps it compatible.
	var saved [4 + 4*words + sha256.BlockSize + 8]byte
	state := saved[copy(saved[:], "sha\x03"):]
	for i := range Addr(words) {
		binary.BigEndian.PutUint32(state[4*i:], op.heap.Load32(stateAt+4*i))
	}
	digest := sha256.New()
	if err := digest.(encoding.BinaryUnmarshaler).UnmarshalBinary(saved[:]); err != nil {
		op.in.fail(internalError("hashing", err))
	}
	op.heap.InChunks(len(blocks), func(from, to int) {
		op.heap.Charge(int64(to - from))
		digest.Write(blocks[from:to])
	})
	if _, err := digest.(encoding.BinaryAppender).AppendBinary(saved[:0]); err != nil {
		op.in.fail(internalError("hashing", err))
	}
	for i := range Addr(words) {
		op.heap.Store32(stateAt+4*i, binary.BigEndian.Uint32(state[4*i:]))
	}
}
