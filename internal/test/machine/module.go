package machine

import (
	"testing"
	"time"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/backend"
	"github.com/cordon/cordon/internal/wasm"
)

// The type of abi.ExportEnter.
var (
	EnterParams  = []wasm.Type{wasm.I32, wasm.I64, wasm.I32, wasm.I32}
	EnterResults = []wasm.Type{wasm.I32, wasm.I64}
)

// NewModule returns one with the imports that a back end expects.
func NewModule() *wasm.Module {
	m := new(wasm.Module)
	for _, i := range abi.Imports {
		m.Import(abi.ImportModule, i.Name, m.Sig(i.Params, i.Results))
	}
	return m
}

// Finish gives a module its export, as its last function.
func Finish(m *wasm.Module, enter *wasm.Code) *abi.Module {
	f := m.Declare(m.Sig(EnterParams, EnterResults))
	m.Define(f, enter)
	m.Export(abi.ExportEnter, f)
	return &abi.Module{Wasm: m.Encode(), Funcs: m.NumFuncs(), Moves: m.Moves()}
}

// Need skips a test of a back end that cannot run here.
func Need(tb testing.TB, b backend.Backend) {
	tb.Helper()
	if err := b.Check(); err != nil {
		tb.Skip(err)
	}
}

// Compile returns code that lasts as long as the test.
func Compile(tb testing.TB, b backend.Backend, m *abi.Module) backend.Code {
	tb.Helper()
	code, err := b.Compile(m, "")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = code.Close() })
	return code
}

// Instantiate returns an instance of one page, which lasts as long as the test.
func Instantiate(tb testing.TB, code backend.Code) (_ backend.Instance, memory []byte) {
	tb.Helper()
	in, err := code.Instantiate(abi.PageSize)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(in.Close)
	memory, _ = in.Grow(abi.PageSize)
	return in, memory
}

// A Host answers every import with one function, which gets the arguments after the fuel.
type Host func(i abi.Import, fuel int32, args ...uint64) (left int32, second uint64)

// Refuel implements backend.Host, as do the others.
func (h Host) Refuel(fuel int32, site abi.SiteID) int32 {
	left, _ := h(abi.ImportRefuel, fuel, uint64(site))
	return left
}

// Stack is as Refuel.
func (h Host) Stack(fuel int32, stack uint64, weight uint32, site abi.SiteID) (int32, uint64) {
	return h(abi.ImportStack, fuel, stack, uint64(weight), uint64(site))
}

// Alloc is as Refuel.
func (h Host) Alloc(fuel int32, stack, bytes uint64, shape abi.Shape) (int32, abi.Addr) {
	left, object := h(abi.ImportAlloc, fuel, stack, bytes, uint64(shape))
	return left, abi.Addr(object)
}

// Bulk is as Refuel.
func (h Host) Bulk(fuel int32, dst, src abi.Addr, bytes uint32) int32 {
	left, _ := h(abi.ImportBulk, fuel, uint64(dst), uint64(src), uint64(bytes))
	return left
}

// Host is as Refuel.
func (h Host) Host(fuel int32, stack uint64, site abi.SiteID, args, results abi.Addr) int32 {
	left, _ := h(abi.ImportHost, fuel, stack, uint64(site), uint64(args), uint64(results))
	return left
}

// Barrier is as Refuel.
func (h Host) Barrier(fuel int32, at abi.Addr, bytes uint32, shape abi.Shape) int32 {
	left, _ := h(abi.ImportBarrier, fuel, uint64(at), uint64(bytes), uint64(shape))
	return left
}

// Compiling does nothing.
func (Host) Compiling(time.Duration) {}
