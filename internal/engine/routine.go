package engine

import "github.com/cordon/cordon/internal/ir"

// routines implements ir.OpRoutine. Each checks its operands, and charges for its work before it
// does it. A price depends on lengths and on where a search ends, and never on a secret. It is
// set for a processor with no special instructions, where a unit must still take under 3 ns.
var routines = [ir.NumRoutines]func(hostOp){
	ir.RoutineIndex:   hostOp.index,
	ir.RoutineCount:   hostOp.countByte,
	ir.RoutineMontMul: hostOp.montMul,
	ir.RoutineMontPow: hostOp.montPow,
	ir.RoutineP256:    hostOp.p256,
	ir.RoutineCTR:     hostOp.aesCTR,
	ir.RoutineCBC:     hostOp.aesCBC,
	ir.RoutineGCM:     hostOp.aesGCM,
}

func (op hostOp) routine() { routines[op.instr.Aux](op) }

// operandAt returns the address of a routine's nth operand. All but the last are slices.
func (op hostOp) operandAt(n Addr) Addr {
	const sliceSize = 12
	return op.args + n*sliceSize
}

// viewOperand returns the memory of the nth operand, whose elements have a size.
func (op hostOp) viewOperand(n Addr, size int) []byte {
	at, length := op.loadSlice(op.operandAt(n))
	return op.heap.View(at, int(length)*size)
}

// require finishes the instance unless a routine's operands are as it needs them.
func (op hostOp) require(ok bool, what string) {
	if !ok {
		op.misuse("the routine %s needs %s", ir.Routine(op.instr.Aux).Info().Name, what)
	}
}

func (op hostOp) storeVerdict(ok bool) {
	var b uint64
	if ok {
		b = 1
	}
	op.heap.Store(op.results, 1, b)
}
