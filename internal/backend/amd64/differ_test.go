package amd64_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/backend/native"
	"github.com/cordon/cordon/internal/test/fuzzing"
	"github.com/cordon/cordon/internal/test/machine"
	"github.com/cordon/cordon/internal/wasm"
)

// trace enters a module a few times, and returns all that can be seen of that.
func trace(t *testing.T, start func(*testing.T, *abi.Module, machine.Host) subject, m *abi.Module, seed uint64) (seen []string, memory []byte) {
	w := &writer{Rand: rand.New(rand.NewPCG(seed, 2))}
	in := start(t, m, func(i abi.Import, fuel int32, args ...uint64) (int32, uint64) {
		seen = append(seen, fmt.Sprint(abi.Imports[i].Name, fuel, args))
		return int32(w.edge(i32)), w.edge(i64)
	})
	memory = in.memory
	for range 4 {
		for at := 0; at < 1024; at += 8 {
			binary.LittleEndian.PutUint64(memory[at:], pick(w.Rand, w.Uint64(), w.edge(pick(w.Rand, types...))))
		}
		in.global("calls").Set(20)
		left, next, err := in.enter(int32(w.edge(i32)), w.edge(i64), w.IntN(9), abi.Addr(w.edge(i32)))
		if err != nil {
			t.Fatal(err)
		}
		seen = append(seen, fmt.Sprint(left, next, in.global("hash").Get(), uint32(in.global("i32").Get()), in.global("i64").Get()))
		seen = append(seen, fmt.Sprintf("%x", memory[:1024]))
	}
	return seen, memory
}

func compareBackends(t *testing.T, seed uint64, changes []byte) {
	m := generateModule(fuzzing.Steer(rand.NewPCG(seed, 1), changes))
	want, wantMemory := trace(t, interpreted, m, seed)
	got, memory := trace(t, compiled, m, seed)
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("step %d is %.200s, and when interpreted %.200s", i, got[i], want[i])
		}
	}
	if len(got) != len(want) || !bytes.Equal(memory, wantMemory) {
		t.Fatal("the memories differ")
	}
}

func TestGeneratedModulesAgreeWithWazero(t *testing.T) {
	machine.Need(t, native.Backend{})
	seeds := uint64(300)
	if long() {
		seeds = 5000
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { compareBackends(t, seed, nil) })
	}
}

func FuzzModules(f *testing.F) {
	machine.Need(f, native.Backend{})
	fuzzing.KeepInputsWhole(f)
	f.Add(uint64(1<<32), []byte{0, 1, 2, 3})
	f.Fuzz(compareBackends)
}

func TestCopyAndFillOfEverySmallSize(t *testing.T) {
	machine.Need(t, native.Backend{})
	const size, fills, to, from = 0, 1, 2, 3
	c := wasm.NewCode(machine.EnterParams...)
	c.Get(fills).Op(wasm.I64Eqz).If()
	c.Get(to, from, size).MemoryCopy().Op(wasm.Else).Get(to).I32(0).Get(size).MemoryFill().End().I32(0).I64(0)
	in, memory := machine.Instantiate(t, machine.Compile(t, native.Backend{}, machine.Finish(machine.NewModule(), c)))
	stack, start := in.NewStack(machine.Host(nil)), make([]byte, 800)
	_, _ = rand.NewChaCha8([32]byte{}).Read(start)
	const middle = 300
	for n := range 200 {
		for at := middle - n - 2; at <= middle+n+2; at++ {
			for fill := range uint64(2) {
				want := slices.Clone(start)
				if copy(want[at:], want[middle:middle+n]); fill == 1 {
					clear(want[at : at+n])
				}
				copy(memory, start)
				if _, _, err := stack.Enter(int32(n), fill, at, middle); err != nil || !bytes.Equal(memory[:len(want)], want) {
					t.Fatalf("%d bytes from %d to %d, filling %d times: wrong, or %v", n, middle, at, fill, err)
				}
			}
		}
	}
}

// Go is the oracle here. Each constant has a function of its own.
func TestOperationsByEdgeConstants(t *testing.T) {
	machine.Need(t, native.Backend{})
	edges := []uint64{10, 641, 1e9, 1e18, math.MaxUint64 / 3}
	for n := range 64 {
		edges = append(edges, uint64(n), 1<<n-1, 1<<n, 1<<n+1, -(1 << n), -(1<<n + 1), -(1<<n - 1))
	}
	for op, want := range map[wasm.Op]func(x, n uint64) uint64{
		wasm.I32DivS: func(x, n uint64) uint64 { return uint64(uint32(int32(x) / int32(n))) },
		wasm.I32DivU: func(x, n uint64) uint64 { return uint64(uint32(x) / uint32(n)) },
		wasm.I32Mul:  func(x, n uint64) uint64 { return uint64(uint32(x * n)) },
		wasm.I32Shl:  func(x, n uint64) uint64 { return uint64(uint32(x) << (n % 32)) },
		wasm.I32ShrS: func(x, n uint64) uint64 { return uint64(uint32(int32(x) >> (n % 32))) },
		wasm.I32ShrU: func(x, n uint64) uint64 { return uint64(uint32(x) >> (n % 32)) },
		wasm.I64DivS: func(x, n uint64) uint64 { return uint64(int64(x) / int64(n)) },
		wasm.I64DivU: func(x, n uint64) uint64 { return x / n },
		wasm.I64Mul:  func(x, n uint64) uint64 { return x * n },
		wasm.I64Shl:  func(x, n uint64) uint64 { return x << (n % 64) },
		wasm.I64ShrS: func(x, n uint64) uint64 { return uint64(int64(x) >> (n % 64)) },
		wasm.I64ShrU: func(x, n uint64) uint64 { return x >> (n % 64) },
	} {
		narrow, m := op < wasm.I64Clz, machine.NewModule()
		constants := slices.DeleteFunc(slices.Clone(edges), func(n uint64) bool {
			return (op == wasm.I32DivS || op == wasm.I32DivU) && uint32(n) == 0 || op == wasm.I32DivS && int32(n) == -1 ||
				(op == wasm.I64DivS || op == wasm.I64DivU) && n == 0 || op == wasm.I64DivS && int64(n) == -1
		})
		sig := m.Sig([]wasm.Type{i64}, []wasm.Type{i64})
		for _, n := range constants {
			f, c := m.Declare(sig), wasm.NewCode(i64).Get(0)
			if m.Element(f); narrow {
				m.Define(f, c.Op(wasm.I32WrapI64).Const(i32, n).Op(op, wasm.I64ExtendI32U))
			} else {
				m.Define(f, c.I64(n).Op(op))
			}
		}
		enter := wasm.NewCode(machine.EnterParams...).Get(0, 1, 2).CallIndirect(sig)
		in, _ := machine.Instantiate(t, machine.Compile(t, native.Backend{}, machine.Finish(m, enter)))
		stack := in.NewStack(machine.Host(nil))
		for i, n := range constants {
			last := math.MaxUint64 / max(n, 1) * n
			for _, x := range append(edges, last, last-1, last/2, 7*n, 7*n-1) {
				if _, got, err := stack.Enter(0, x, i, 0); err != nil || uint64(got) != want(x, n) {
					t.Fatalf("instruction %#x of %#x and %#x gives %#x, %v; want %#x", op, x, n, got, err, want(x, n))
				}
			}
		}
	}
}
