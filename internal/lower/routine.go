package lower

import "github.com/cordon/cordon/internal/ir"

var routineOps = map[ir.Op]func(*function){
	ir.OpSHA256: (*function).writingHostOp,
	ir.OpRoutine: func(f *function) {
		if ir.Routine(f.in.Aux).Info().Writes {
			f.writingHostOp()
		} else {
			f.hostOp()
		}
	},
}

// writingHostOp keeps the first operand, an output, away from literals. The engine cannot tell them from other memory.
func (f *function) writingHostOp() {
	if !f.isWritable(0) {
		out := f.arg(0)
		f.checkWritable(out[0], out[1])
	}
	f.hostOp()
}
