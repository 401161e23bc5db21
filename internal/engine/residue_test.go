package engine

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/cordon/cordon/internal/diag"
)

// Safe code cannot read free memory, so this looks at all of it from outside.
func TestNewInstanceHasNoOldBytes(t *testing.T) {
	p := compile(t, Options{}, runaway)
	for range 3 {
		in := instantiate(t, p, Config{Limits: limits})
		if !in.growMemory(limits.Memory) {
			t.Fatal("memory did not grow")
		}
		secret := bytes.Repeat([]byte{0xaa}, 8)
		if bytes.Contains(in.mem, secret) {
			t.Fatal("a new instance has an old one's bytes")
		}
		copy(in.mem, bytes.Repeat(secret, len(in.mem)/len(secret)))
		in.Close()
	}
}

func TestSnapshotCanBeInterrupted(t *testing.T) {
	in := start(t, runaway, ping)
	ctx, cancel := context.WithCancel(t.Context())
	in.begin(ctx, ample)
	in.view.Alloc(in.p.k.Globals[0].Type, 500_000)
	cancel()
	var err error
	func() {
		defer in.recoverFailure(&err)
		in.snapshot()
	}()
	if !errors.Is(err, diag.CallCanceled) {
		t.Errorf("got %v, want %s", err, diag.CallCanceled)
	}
}

func TestWorklistIsAStack(t *testing.T) {
	var w worklist
	var model []Addr
	for round, n := range []int{10_000, 1, 4096, 20_000} {
		for i := range n {
			w.push(Addr(round<<16 + i))
			model = append(model, Addr(round<<16+i))
		}
		keep := len(model) / 3
		for _, want := range slices.Backward(model[keep:]) {
			if got, ok := w.pop(); !ok || got != want {
				t.Fatalf("popped %d, %v; want %d", got, ok, want)
			}
		}
		model = model[:keep]
	}
}
