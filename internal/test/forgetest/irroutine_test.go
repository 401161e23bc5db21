package forgetest

import (
	"strings"

	"github.com/cordon/cordon/internal/ir"
)

// fittingLengths has, for each routine, lengths of its operands that it accepts.
var fittingLengths = [ir.NumRoutines][][]uint64{
	ir.RoutineIndex:   {{1, 0}, {1, 700}, {2, 300}, {64, 63}},
	ir.RoutineCount:   {{1, 0}, {1, 700}},
	ir.RoutineMontMul: {{1, 1, 1, 1}, {4, 4, 4, 4}, {11, 11, 11, 11}},
	ir.RoutineMontPow: {{1, 1, 1, 0}, {4, 4, 4, 2}, {5, 5, 5, 1}},
	ir.RoutineP256:    {{32, 0, 32}, {64, 0, 32}, {64, 64, 32}},
	ir.RoutineCTR:     {{0, 0, 16, 16}, {33, 33, 24, 16}},
	ir.RoutineCBC:     {{0, 0, 16, 16}, {48, 48, 32, 16}},
	ir.RoutineGCM:     {{16, 0, 16, 12, 0}, {33, 17, 32, 1, 13}, {5, 21, 24, 12, 5}},
}

// routine calls a routine. Most operands fit, since one that does not finishes the kernel.
func (b *builder) routine() {
	r := ir.Routine(b.IntN(int(ir.NumRoutines)))
	lengths := pick(b.Rand, fittingLengths[r]...)
	in, out, _ := strings.Cut(r.Info().Sig, "->")
	types := map[string]ir.TypeID{
		"bool": ir.TBool, "int": ir.TInt, "[]uint8": b.named["Bytes"], "words": b.slice(ir.TUint64),
		"text": pick(b.Rand, ir.TString, b.named["Bytes"]),
	}
	var args []ir.Reg
	for i, word := range strings.Fields(in) {
		switch t := types[word]; {
		case t == ir.TBool || t == ir.TString || b.oneIn(40):
			args = append(args, b.value(t))
		case i > 0 && b.typeOf(args[0]) == t && lengths[i] == lengths[0] && b.oneIn(4):
			args = append(args, args[0])
		default:
			args = append(args, b.ending(t, lengths[i], uint64(2*i+1)))
		}
	}
	var results []ir.TypeID
	for _, word := range strings.Fields(out) {
		results = append(results, types[word])
	}
	b.try(false, ir.OpRoutine, uint64(r), args, results...)
	b.observe(args[0], 2)
}

// ending makes a slice of n numbers, of which the first and the last are x.
func (b *builder) ending(t ir.TypeID, n, x uint64) ir.Reg {
	s, elem := b.op(ir.OpMakeSlice, t, b.number(n), b.number(n)), b.k.Under(t).Elem
	if n > 0 {
		for _, i := range []uint64{0, n - 1} {
			b.emit(ir.OpStore, 0, regs(b.op(ir.OpIndexAddr, b.pointer(elem), s, b.number(i)), b.def(ir.OpConst, x, elem)))
		}
	}
	return s
}
