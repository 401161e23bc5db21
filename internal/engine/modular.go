package engine

import (
	"encoding/binary"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/montgomery"
)

// productCost is the price of one of Montgomery's products of n words.
func productCost(n int) int64 { return int64(64 + 8*n + 2*n*n) }

// modulusLength checks that the operands up to the last, a modulus, fit it. It returns their length.
func (op hostOp) modulusLength(last Addr) int {
	m := op.viewOperand(last, 8)
	op.require(len(m) > 0 && len(m) <= 8*ir.MaxWords && m[0]&1 == 1, "an odd modulus of at most 256 words")
	for i := range last {
		op.require(len(op.viewOperand(i, 8)) == len(m), "numbers as long as their modulus")
	}
	return len(m) / 8
}

// loadWords copies the nth operand to the start of some room, and returns it and the rest.
func (op hostOp) loadWords(n Addr, room []uint64) (words, rest []uint64) {
	b := op.viewOperand(n, 8)
	words, rest = room[:len(b)/8], room[len(b)/8:]
	for i := range words {
		words[i] = binary.LittleEndian.Uint64(b[8*i:])
	}
	return words, rest
}

func (op hostOp) storeWords(words []uint64) {
	b := op.viewOperand(0, 8)
	for i, w := range words {
		binary.LittleEndian.PutUint64(b[8*i:], w)
	}
}

func (op hostOp) montMul() {
	const perWord = 3 + montgomery.Room
	n := op.modulusLength(3)
	op.heap.Charge(productCost(n))
	// The usual sizes fit on the stack, and clearing more than they need would be felt.
	switch {
	case n <= 9:
		op.montMulIn(make([]uint64, 9*perWord))
	case n <= 64:
		op.montMulIn(make([]uint64, 64*perWord)[:n*perWord])
	default:
		op.montMulIn(make([]uint64, n*perWord))
	}
}

func (op hostOp) montMulIn(room []uint64) {
	x, rest := op.loadWords(1, room)
	y, rest := op.loadWords(2, rest)
	m, rest := op.loadWords(3, rest)
	mod := montgomery.New(m, rest)
	mod.Mul(x, x, y)
	op.storeWords(x)
	clear(room)
}

func (op hostOp) montPow() {
	n := op.modulusLength(2)
	op.heap.Charge(2 * productCost(n))
	room := make([]uint64, n*(3+montgomery.Room+montgomery.PowerRoom))
	defer clear(room) // even if a limit ends the run
	z, rest := op.loadWords(0, room)
	x, rest := op.loadWords(1, rest)
	m, rest := op.loadWords(2, rest)
	mod := montgomery.New(m, rest)
	op.require(mod.Exceeds(z) && mod.Exceeds(x), "numbers below their modulus")
	mod.Power(z, x, op.viewOperand(3, 1), rest[n*montgomery.Room:], func(products int) {
		op.heap.Charge(int64(products) * productCost(n))
	})
	op.storeWords(z)
}
