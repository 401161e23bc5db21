package engine

import (
	"bytes"
	"context"
	"errors"
	"testing"

	"github.com/cordon/cordon/internal/diag"
)

// Safe code cannot read free memory, so this looks at all of it from outside.
func TestNewInstanceHasNoOldBytes(t *testing.T) {
	p := compile(t, Options{}, runaway)
	for range 3 {
		in := instantiate(t, p, Config{Limits: limits})
		mem, ok := in.native.Grow(limits.Memory)
		if !ok {
			t.Fatal("memory did not grow")
		}
		secret := bytes.Repeat([]byte{0xaa}, 8)
		if bytes.Contains(mem, secret) {
			t.Fatal("a new instance has an old one's bytes")
		}
		copy(mem, bytes.Repeat(secret, len(mem)/len(secret)))
		in.Close()
	}
}

func TestSnapshotCanBeInterrupted(t *testing.T) {
	roomy := limits
	roomy.Memory = 16 << 20
	in := instantiate(t, compile(t, Options{}, runaway), Config{Limits: roomy, Externs: []Extern{ping}})
	ctx, cancel := context.WithCancel(t.Context())
	run := NewRun(ctx, ample)
	run.begin(in)
	in.heap.Alloc(in.p.module.Roots[0].Type, 2_000_000) // copying it takes about two slices of fuel
	cancel()
	var err error
	func() {
		defer in.leave(run, &err)
		in.snapshot()
	}()
	if !errors.Is(err, diag.CallCanceled) {
		t.Errorf("got %v, want %s", err, diag.CallCanceled)
	}
}
