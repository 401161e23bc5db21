package lower

import (
	"math/bits"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/wasm"
)

// maxInlineBulk is the most bytes that are copied or cleared without the engine,
// which works in chunks and watches the deadline.
const maxInlineBulk = 16 << 10

// fuelShift turns bytes into fuel.
var fuelShift = uint32(bits.TrailingZeros(abi.BytesPerFuel))

type helperKey struct {
	name string
	id   uint32
}

// helper returns a function that lowering provides, and writes it on first use.
// Unless its comment says otherwise, it takes the fuel first and returns it first.
func (l *lowerer) helper(key helperKey, params, results []wasm.Type, write func(c *wasm.Code)) wasm.Func {
	f, ok := l.helpers[key]
	if !ok {
		f = l.mod.Declare(l.mod.Sig(params, results))
		l.helpers[key] = f
		c := wasm.NewCode(params...)
		write(c)
		l.define(f, c)
	}
	return f
}

// pushFuelLess pushes the fuel, less the cost of the bytes counted in a local.
func pushFuelLess(c *wasm.Code, n wasm.Local) *wasm.Code {
	return c.Get(fuel, n).I32(fuelShift).Op(wasm.I32ShrU, wasm.I32Sub)
}

// payForBulk is pushFuelLess with a check, since the caller cannot know how much was spent.
func payForBulk(c *wasm.Code, n wasm.Local) {
	pushFuelLess(c, n).Tee(fuel).I32(0).Op(wasm.I32LtS).If()
	c.Rare().Get(fuel).I32(abi.SiteNone).Call(wasm.Func(abi.ImportRefuel)).Op(wasm.Return).End().Get(fuel)
}

// enterHelper is the slow part of a prologue, with the type of ImportStack.
func (l *lowerer) enterHelper() wasm.Func {
	imp := abi.Imports[abi.ImportStack]
	return l.helper(helperKey{name: "enter"}, imp.Params, imp.Results, func(c *wasm.Code) {
		const weight, site = 2, 3
		addr, next := c.Local(i32), c.Local(i64)
		c.Get(fuel).I32(0).Op(wasm.I32LtS).If()
		c.Get(fuel, site).Call(wasm.Func(abi.ImportRefuel)).Set(fuel).End()
		c.Get(stack).Op(wasm.I32WrapI64).Get(weight).Op(wasm.I32GeU).If()
		c.Get(fuel, stack).Op(wasm.Return).End()

		c.Get(stack).I64(32).Op(wasm.I64ShrU, wasm.I32WrapI64).Tee(addr)
		c.I32(0).Mem(wasm.I32Load, abi.AddrSplitBase).Op(wasm.I32Sub)
		c.I32(0).Mem(wasm.I32Load, abi.AddrSplitLen).Op(wasm.I32LtU)
		c.I32(0).Mem(wasm.I64Load, abi.AddrSplitNext).Tee(next).Op(wasm.I32WrapI64).Get(weight).Op(wasm.I32GeU, wasm.I32And).If()
		c.Get(next).I64(32).Op(wasm.I64ShrU, wasm.I32WrapI64).I32(abi.LinkSize).Op(wasm.I32Sub).Get(addr).Mem(wasm.I32Store, 0)
		c.Get(fuel, next).Op(wasm.Return).End()
		c.Get(fuel, stack, weight, site).Call(wasm.Func(abi.ImportStack))
	})
}

// allocHelper has the type of ImportAlloc, and tries the current run of free memory first.
func (l *lowerer) allocHelper() wasm.Func {
	imp := abi.Imports[abi.ImportAlloc]
	return l.helper(helperKey{name: "alloc"}, imp.Params, imp.Results, func(c *wasm.Code) {
		const size, shape = 2, 3
		p, total, zero := c.Local(i32), c.Local(i32), c.Local(i32)
		c.Get(size).Op(wasm.I64Eqz).If()
		c.Get(fuel).I32(abi.AddrEmpty).Op(wasm.Return).End()
		c.Get(size).I64(abi.HeaderSize).Op(wasm.I64Add)
		c.Get(zero).Mem(wasm.I32Load, abi.AddrHeapEnd).Get(zero).Mem(wasm.I32Load, abi.AddrHeapNext).Tee(p).Op(wasm.I32Sub, wasm.I64ExtendI32U, wasm.I64GtU).If()
		c.Rare().Get(fuel, stack, size, shape).Call(wasm.Func(abi.ImportAlloc)).Op(wasm.Return).End()
		c.Get(size).Op(wasm.I32WrapI64).I32(2*abi.HeaderSize - 1).Op(wasm.I32Add).I32(^uint32(abi.HeaderSize - 1)).Op(wasm.I32And).Set(total)
		c.Get(p, shape).Mem(wasm.I32Store, 4)
		c.Get(p, size).I64(abi.HeaderSize).Op(wasm.I64Add).Mem(wasm.I64Store32, 0)
		c.Get(zero, p, total).Op(wasm.I32Add).Mem(wasm.I32Store, abi.AddrHeapNext)
		pushFuelLess(c, total).Get(p).I32(abi.HeaderSize).Op(wasm.I32Add)
	})
}

// growHelper is func(fuel, stack, p, len, cap, need, size, shape) (fuel, p, cap).
// It moves a slice to a new object with room for need elements, and some to spare.
func (l *lowerer) growHelper() wasm.Func {
	params := []wasm.Type{i32, i64, i32, i64, i64, i64, i64, i32}
	return l.helper(helperKey{name: "grow"}, params, []wasm.Type{i32, i32, i64}, func(c *wasm.Code) {
		const p, length, capacity, need, size, shape = 2, 3, 4, 5, 6, 7
		// As in Go, a small slice doubles and a large one grows by about a quarter.
		const small = 256
		spare, moved := c.Local(i64), c.Local(i32)
		c.Get(size).Op(wasm.I64Eqz).If()
		c.Get(fuel).I32(abi.AddrEmpty).Get(need).Op(wasm.Return).End()
		c.Get(capacity, capacity).I64(3 * small).Op(wasm.I64Add).I64(2).Op(wasm.I64ShrU)
		c.Get(capacity).I64(small).Op(wasm.I64LtU, wasm.Select).Get(capacity).Op(wasm.I64Add).Tee(spare)
		c.Get(need, spare, need).Op(wasm.I64GtU, wasm.Select).Get(size).Op(wasm.I64Mul)
		c.I64(abi.HeaderSize - 1).Op(wasm.I64Add).I64(^uint64(abi.HeaderSize - 1)).Op(wasm.I64And).Set(spare)
		c.Get(fuel, stack, spare, shape).Call(l.allocHelper()).Tee(moved)
		c.Get(p, length, size).Op(wasm.I64Mul, wasm.I32WrapI64).Call(l.copyHelper())
		c.Get(moved, spare, size).Op(wasm.I64DivU)
	})
}

// copyHelper has the type of ImportBulk, and copies between places that may overlap.
func (l *lowerer) copyHelper() wasm.Func {
	imp := abi.Imports[abi.ImportBulk]
	return l.helper(helperKey{name: "copy"}, imp.Params, imp.Results, func(c *wasm.Code) {
		const dst, src, n = 1, 2, 3
		head, tail := c.Local(i64), c.Local(i64)
		c.Get(n).I32(16).Op(wasm.I32LeU).If()
		// Two words that may overlap cover any size from one word to two.
		for _, size := range []uint32{8, 4, 2, 1} {
			w := words(size)[0]
			c.Get(n).I32(size).Op(wasm.I32GeU).If()
			c.Get(n).I32(size).Op(wasm.I32Sub).Set(n)
			c.Get(src).Mem(w.load, 0).Set(head).Get(src, n).Op(wasm.I32Add).Mem(w.load, 0).Set(tail)
			c.Get(dst, head).Mem(w.store, 0).Get(dst, n).Op(wasm.I32Add).Get(tail).Mem(w.store, 0)
			c.Get(fuel).Op(wasm.Return).End()
		}
		c.Get(fuel).Op(wasm.Return).End()
		c.Get(n).I32(maxInlineBulk).Op(wasm.I32GtU).If()
		c.Get(fuel, dst, src, n).Call(wasm.Func(abi.ImportBulk)).Op(wasm.Return).End()
		payForBulk(c.Get(dst, src, n).MemoryCopy(), n)
	})
}

// clearHelper is func(fuel, dst, bytes) fuel.
func (l *lowerer) clearHelper() wasm.Func {
	return l.helper(helperKey{name: "clear"}, []wasm.Type{i32, i32, i32}, []wasm.Type{i32}, func(c *wasm.Code) {
		const dst, n = 1, 2
		c.Get(n).I32(maxInlineBulk).Op(wasm.I32GtU).If()
		c.Get(fuel, dst).I32(0).Get(n).Call(wasm.Func(abi.ImportBulk)).Op(wasm.Return).End()
		payForBulk(c.Get(dst).I32(0).Get(n).MemoryFill(), n)
	})
}

// compareHelper is func(fuel, p, q, bytes) (fuel, order). order is the
// difference of the first bytes that differ, or 0. It reads whole words, into the Slack.
func (l *lowerer) compareHelper() wasm.Func {
	return l.helper(helperKey{name: "compare"}, []wasm.Type{i32, i32, i32, i32}, []wasm.Type{i32, i32}, func(c *wasm.Code) {
		const p, q, n = 1, 2, 3
		i, diff := c.Local(i32), c.Local(i64)
		same := c.Block()
		c.Get(p, q).Op(wasm.I32Eq).Get(n).Op(wasm.I32Eqz, wasm.I32Or).BrIf(same)
		differ := c.Block()
		refuel := c.Loop()
		refuelIfSpent(c, abi.SiteNone)
		next := c.Loop()
		c.Get(p, i).Op(wasm.I32Add).Mem(wasm.I64Load, 0).Get(q, i).Op(wasm.I32Add).Mem(wasm.I64Load, 0)
		c.Op(wasm.I64Xor).Tee(diff).I64(0).Op(wasm.I64Ne).BrIf(differ)
		c.Get(i).I32(8).Op(wasm.I32Add).Tee(i).Get(n).Op(wasm.I32GeU).BrIf(same)
		c.Get(fuel).I32(1).Op(wasm.I32Sub).Tee(fuel).I32(0).Op(wasm.I32GeS).If()
		c.Br(next).End().Rare().Br(refuel)
		c.End().End().End()
		c.Get(diff).Op(wasm.I64Ctz, wasm.I32WrapI64).I32(3).Op(wasm.I32ShrU).Get(i).Op(wasm.I32Add).Tee(i)
		c.Get(n).Op(wasm.I32GeU).BrIf(same)
		c.Get(fuel, p, i).Op(wasm.I32Add).Mem(wasm.I32Load8U, 0).Get(q, i).Op(wasm.I32Add).Mem(wasm.I32Load8U, 0)
		c.Op(wasm.I32Sub, wasm.Return).End()
		c.Get(fuel).I32(0)
	})
}
