package engine

import (
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// A hostOp is an instruction that the engine performs, with its values in memory as tuples.
type hostOp struct {
	*thread
	instr         *siteInstr
	args, results Addr
}

// hostOps implements each operation that has the flag ir.Host.
var hostOps = [ir.NumOps]func(hostOp){
	ir.OpExtern: hostOp.extern,
	ir.OpStart:  hostOp.start,
	ir.OpAwait:  hostOp.await,
	ir.OpFinish: hostOp.finish,

	ir.OpAlarm:   hostOp.setAlarm,
	ir.OpReady:   hostOp.ready,
	ir.OpOwn:     hostOp.own,
	ir.OpSuspend: hostOp.suspend,

	ir.OpCaught: func(op hostOp) {
		cause, message := op.lastFault()
		op.heap.Charge(200 + 8*int64(len(message)))
		op.heap.Store64(op.results, uint64(cause))
		op.storeText(op.results+8, message)
	},
	ir.OpUnwound: func(op hostOp) { op.storeSites(op.args, 0, op.unwound()) },
	ir.OpCallers: func(op hostOp) { op.storeSites(op.args+8, int64(op.heap.Load64(op.args)), op.sites()) },
	ir.OpSite: func(op hostOp) {
		frame, _ := op.in.p.frame(op.heap.Load64(op.args))
		op.storeText(op.results, frame.Function)
		op.storeText(op.results+8, frame.File)
		op.heap.Store64(op.results+16, uint64(frame.Line))
	},
	ir.OpTypeName: func(op hostOp) {
		name := op.typeName(op.heap.Load32(op.args), maxTypeName)
		op.heap.Charge(int64(len(name)))
		op.storeText(op.results, name)
	},
	ir.OpSpawn: func(op hostOp) {
		id := op.in.threads.spawn(op.heap.Load32(op.args))
		op.heap.Store64(op.results, uint64(id))
	},
	ir.OpResume: func(op hostOp) {
		op.waiting = op.args + 8
		op.resume(int64(op.heap.Load64(op.args)))
	},
	ir.OpAbort:  hostOp.abort,
	ir.OpSHA256: hostOp.sha256,

	ir.OpRoutine: hostOp.routine,

	ir.OpWeak:    hostOp.weak,
	ir.OpStrong:  hostOp.strong,
	ir.OpCollect: hostOp.collect,

	ir.OpRefBox:    hostOp.refBox,
	ir.OpRefAssign: hostOp.refAssign,
	ir.OpRefPoint:  hostOp.refPoint,
	ir.OpTypeInfo:  hostOp.typeInfo,

	ir.OpSpan:     hostOp.span,
	ir.OpOffset:   hostOp.offset,
	ir.OpPosition: hostOp.position,
	ir.OpRefAt:    hostOp.refAt,
	ir.OpRefSpan:  hostOp.refSpan,

	ir.OpMakeType:   hostOp.makeType,
	ir.OpMakeStruct: hostOp.makeStruct,
}

// loadSlice returns the address and length of a slice's elements.
func (op hostOp) loadSlice(at Addr) (Addr, uint32) {
	return op.heap.Load32(at), op.heap.Load32(at + layout.LenOffset)
}

// loadText reads a string, and cuts it to at most limit bytes.
func (op hostOp) loadText(at Addr, limit uint32) string {
	addr, n := op.loadSlice(at)
	s := op.heap.String(addr, min(n, limit))
	if n > limit {
		s += "..."
	}
	return s
}

func (op hostOp) storeText(at Addr, s string) {
	op.heap.Store32(at, op.heap.AllocString(s))
	op.heap.Store32(at+layout.LenOffset, uint32(len(s)))
}

// misuse finishes an instance that gave an intrinsic what the guest runtime never would.
func (t *thread) misuse(format string, args ...any) {
	t.in.run.Stop(diag.Errorf(diag.KernelFatal, format, args...))
}
