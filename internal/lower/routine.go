package lower

import "github.com/cordon/cordon/internal/ir"

var routineOps = map[ir.Op]func(*function){
	ir.OpSHA256:  func(f *function) { f.writingHostOp(0) },
	ir.OpUnwound: func(f *function) { f.writingHostOp(0) },
	ir.OpCallers: func(f *function) { f.writingHostOp(1) },
	ir.OpRoutine: func(f *function) {
		if ir.Routine(f.in.Aux).Info().Writes {
			f.writingHostOp(0)
		} else {
			f.hostOp()
		}
	},
}

// writingHostOp keeps the nth operand, an output, away from literals. The engine cannot tell them from other memory.
func (f *function) writingHostOp(n int) {
	if !f.isWritable(n) {
		out := f.arg(n)
		f.checkWritable(out[0], out[1])
	}
	f.hostOp()
}
