package stub

import (
	"context"
	"errors"
	"testing"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
)

func TestScratchKeepsValuesAndIsBounded(t *testing.T) {
	s := newSet(&ir.Kernel{Types: ir.Predeclared()})
	err := s.onScratch(t.Context(), func() {
		h := s.dynamic.Mem
		first := h.AllocString("kept")
		for range 100 { // enough to grow and to collect
			h.Alloc(ir.TUint8, 10<<10)
		}
		if got := h.String(first, 4); got != "kept" {
			t.Errorf("the first value is now %q", got)
		}
	})
	if err != nil {
		t.Fatal(err)
	}

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for name, c := range map[string]struct {
		ctx  context.Context
		work func()
		want diag.Code
	}{
		"memory":   {t.Context(), func() { s.dynamic.Mem.Alloc(ir.TUint8, scratchMemory) }, diag.CommandStub},
		"fuel":     {t.Context(), func() { s.dynamic.Mem.Charge(scratchFuel + 1) }, diag.CommandStub},
		"canceled": {ended, func() { s.dynamic.Mem.Charge(1 << 20) }, diag.CallCanceled},
	} {
		if err := s.onScratch(c.ctx, c.work); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
	}
}
