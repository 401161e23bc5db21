package lower

import "github.com/cordon/cordon/internal/ir"

var routineOps = map[ir.Op]func(*function){ir.OpRoutine: (*function).routine}

// routine keeps a routine's output away from literals, which the engine cannot tell from other memory.
func (f *function) routine() {
	if ir.Routine(f.in.Aux).Info().Writes && !f.isWritable(0) {
		out := f.arg(0)
		f.checkWritable(out[0], out[1])
	}
	f.hostOp()
}
