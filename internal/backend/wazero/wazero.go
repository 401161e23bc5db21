// Package wazero is the back end that compiles with wazero, and the only
// importer of that module.
//
// It works round these traits of wazero 1.12:
//
//   - It checks the processor only when it chooses its compiler by itself. See [Backend.Check].
//   - It looks at a context only in its compile workers, which recover no panic. So it is given none.
//   - A runtime weighs as much as a small program, and never forgets a function type. See runtime.go.
//   - It does not say what its code weighs. See estimateSize.
//   - Its own linear memory moves as it grows, and leaves copies that no limit counts. See package linear.
//
// Its miscompilations and its quadratic compile time are avoided in packages wasm,
// opt and lower. That shapes the code, and so the fuel, which all back ends must share.
package wazero

import (
	"context"
	"errors"
	"fmt"

	"github.com/tetratelabs/wazero"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/backend"
)

// Memory must stay below 2 GiB: on amd64, wazero can extend an address by its sign after checking it.
const _ int32 = abi.MaxMemory

// Backend implements [backend.Backend].
type Backend struct{}

// Lazy implements [backend.Backend].
func (Backend) Lazy() bool { return false }

type code struct {
	runtime  *sharedRuntime // nil once it is closed
	compiled wazero.CompiledModule
	size     int
}

// Compile implements [backend.Backend].
func (Backend) Compile(m *abi.Module, dir string) (_ backend.Code, err error) {
	c := new(code)
	defer func() {
		switch r := recover().(type) {
		case nil:
		case error:
			err = r
		default:
			err = fmt.Errorf("%v", r)
		}
		if err != nil {
			_ = c.Close() // the first error is the one to report
		}
	}()
	if c.runtime, err = acquireRuntime(dir); err != nil {
		return nil, err
	}
	if c.compiled, err = c.runtime.CompileModule(context.Background(), m.Wasm); err != nil {
		return nil, err
	}
	c.size = estimateSize(m, c.runtime.shared)
	return c, nil
}

// estimateSize stands in for a figure that wazero does not give. It keeps the
// WebAssembly, a record of each function, and the code in pages of its own.
func estimateSize(m *abi.Module, sharesRuntime bool) int {
	// These were measured on amd64. Real plugins come out a little above what they take.
	const perModule, perRuntime, perFunc, perByte, perMove = 14 << 10, 48 << 10, 128, 4, 14
	size := perModule + perFunc*m.Funcs + perByte*len(m.Wasm) + perMove*m.Moves
	if !sharesRuntime {
		size += perRuntime
	}
	return size
}

func (c *code) Footprint() int { return c.size }

func (c *code) Close() (err error) {
	if c.runtime == nil {
		return nil
	}
	if c.compiled != nil {
		err = c.compiled.Close(context.Background())
	}
	err = errors.Join(err, c.runtime.release())
	*c = code{}
	return err
}
