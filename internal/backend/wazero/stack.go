package wazero

import (
	"context"
	"strings"

	"github.com/tetratelabs/wazero/api"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/backend"
)

// A stack is an api.Function, each of which has a native stack that never shrinks.
// It is also the context that wazero passes to the imports, which is how they find its host.
type stack struct {
	context.Context
	host  backend.Host
	enter api.Function
	words [4]uint64
}

func (in *instance) NewStack(host backend.Host) backend.Stack {
	return &stack{Context: context.Background(), host: host, enter: in.module.ExportedFunction(abi.ExportEnter)}
}

func (s *stack) Enter(fuel int32, word uint64, entry int, closure abi.Addr) (int32, int64, error) {
	s.words[0], s.words[1], s.words[2], s.words[3] = api.EncodeI32(fuel), word, uint64(entry), uint64(closure)
	err := s.enter.CallWithStack(s, s.words[:])
	if err != nil && strings.HasSuffix(err.Error(), "stack overflow") { // wazero does not export the error
		err = backend.ErrStackOverflow
	}
	return int32(s.words[0]), int64(s.words[1]), err
}

// imports adapts a backend.Host to wazero's words. The high half of an i32 arrives as garbage.
var imports = [abi.NumImports]api.GoFunc{
	abi.ImportRefuel: func(ctx context.Context, w []uint64) {
		w[0] = api.EncodeI32(ctx.(*stack).host.Refuel(int32(w[0]), abi.SiteID(w[1])))
	},
	abi.ImportStack: func(ctx context.Context, w []uint64) {
		fuel, next := ctx.(*stack).host.Stack(int32(w[0]), w[1], uint32(w[2]), abi.SiteID(w[3]))
		w[0], w[1] = api.EncodeI32(fuel), next
	},
	abi.ImportAlloc: func(ctx context.Context, w []uint64) {
		fuel, object := ctx.(*stack).host.Alloc(int32(w[0]), w[1], w[2], abi.Shape(w[3]))
		w[0], w[1] = api.EncodeI32(fuel), uint64(object)
	},
	abi.ImportBulk: func(ctx context.Context, w []uint64) {
		w[0] = api.EncodeI32(ctx.(*stack).host.Bulk(int32(w[0]), abi.Addr(w[1]), abi.Addr(w[2]), uint32(w[3])))
	},
	abi.ImportHost: func(ctx context.Context, w []uint64) {
		w[0] = api.EncodeI32(ctx.(*stack).host.Host(int32(w[0]), w[1], abi.SiteID(w[2]), abi.Addr(w[3]), abi.Addr(w[4])))
	},
	abi.ImportBarrier: func(ctx context.Context, w []uint64) {
		w[0] = api.EncodeI32(ctx.(*stack).host.Barrier(int32(w[0]), abi.Addr(w[1]), uint32(w[2]), abi.Shape(w[3])))
	},
}
