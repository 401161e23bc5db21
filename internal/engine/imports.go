package engine

import (
	"context"

	"github.com/tetratelabs/wazero/api"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// imports implements abi.Imports.
var imports = [abi.NumImports]api.GoFunc{
	abi.ImportRefuel: func(ctx context.Context, w []uint64) {
		t := arrive(ctx, w[0], 0, w[1])
		t.in.refuel()
		w[0] = t.leave()
	},
	abi.ImportStack: func(ctx context.Context, w []uint64) {
		t := arrive(ctx, w[0], 0, w[3])
		w[1] = t.nextSegment(w[1], uint64(uint32(w[2])))
		w[0] = t.leave()
	},
	abi.ImportAlloc: func(ctx context.Context, w []uint64) {
		t := arrive(ctx, w[0], w[1], 0)
		w[1] = uint64(t.in.allocate(min(w[2], 1<<62), abi.Shape(w[3])))
		w[0] = t.leave()
	},
	abi.ImportBulk: func(ctx context.Context, w []uint64) {
		t := arrive(ctx, w[0], 0, 0)
		if dst, src, n := Addr(w[1]), Addr(w[2]), uint32(w[3]); src == 0 {
			t.in.zero(dst, n)
		} else {
			t.in.move(dst, src, n)
		}
		w[0] = t.leave()
	},
	abi.ImportHost: func(ctx context.Context, w []uint64) {
		const cost = 48
		t := arrive(ctx, w[0], w[1], 0)
		in, instr := t.in, &t.in.p.instrs[uint32(w[2])]
		in.charge(cost)
		hostOps[instr.Op](hostOp{t, instr, Addr(w[3]), Addr(w[4])})
		in.heap.pinned = in.heap.pinned[:0]
		w[0] = t.leave()
	},
}

// arrive takes over the fuel and notes where the thread is. The high half of an i32 is garbage.
func arrive(ctx context.Context, fuel, stack, site uint64) *thread {
	t := ctx.(*thread)
	t.in.call.fuel = int64(int32(fuel))
	t.sp, t.site = Addr(stack>>32), abi.SiteID(site)
	return t
}

func (t *thread) leave() uint64 { return uint64(uint32(t.in.call.fuel)) }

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

	ir.OpCaught: func(op hostOp) {
		cause, message := op.in.lastFault()
		op.in.charge(200 + 8*int64(len(message)))
		op.in.store64(op.results, uint64(cause))
		op.in.storeText(op.results+8, message)
	},
	ir.OpUnwound: func(op hostOp) { op.storeSites(op.args, 0, op.in.unwound()) },
	ir.OpCallers: func(op hostOp) { op.storeSites(op.args+8, int64(op.in.load64(op.args)), op.sites()) },
	ir.OpSite: func(op hostOp) {
		frame, _ := op.in.p.frame(op.in.load64(op.args))
		op.in.storeText(op.results, frame.Function)
		op.in.storeText(op.results+8, frame.File)
		op.in.store64(op.results+16, uint64(frame.Line))
	},
	ir.OpTypeName: func(op hostOp) {
		name := op.in.p.typeName(uint64(op.in.load32(op.args)))
		op.in.charge(int64(len(name)))
		op.in.storeText(op.results, name)
	},
	ir.OpSpawn: func(op hostOp) { op.in.store64(op.results, uint64(op.in.spawn(op.in.load32(op.args)))) },
	ir.OpResume: func(op hostOp) {
		op.waiting = op.args + 8
		op.resume(int64(op.in.load64(op.args)))
	},
	ir.OpAbort:  hostOp.abort,
	ir.OpSHA256: hostOp.sha256,

	ir.OpRefBox:    hostOp.refBox,
	ir.OpRefAssign: hostOp.refAssign,
	ir.OpRefPoint:  hostOp.refPoint,
	ir.OpTypeInfo:  hostOp.typeInfo,
}

// loadSlice returns the address and length of a slice's elements.
func (in *Instance) loadSlice(at Addr) (Addr, uint32) {
	return in.load32(at), in.load32(at + layout.LenOffset)
}
