package servertest

import (
	"context"
	"testing"

	"github.com/cordon/cordon"
)

// litter fits under tight only by being refused memory, and collecting early.
var litter, tight = building("litter"), cordon.WithMemoryCeiling(256 << 10)

func TestEarlierRefusalDoesNotExcuseALimit(t *testing.T) {
	r := newRig(t, tight)
	check(t, r.Install(r.ctx, "p", litter()))
	_, err := r.Plugin("p").Call(r.ctx, "Litter", 200, 100<<10)
	check(t, err)
	_, err = r.Plugin("p").Call(r.ctx, "Litter", 1, 1<<29)
	wantError(t, err, cordon.ErrLimitMemory)
}

// An instance that started from such an image would have a heap that no replay could rebuild.
func TestRefusedInitializationLeavesNoImage(t *testing.T) {
	for ceiling, initializes := range map[int64]bool{256 << 10: true, 1 << 30: false} {
		var billed int64
		r := newRig(t, cordon.WithMemoryCeiling(ceiling), cordon.WithObserver(cordon.Observer{
			CallEnd: func(_ context.Context, _ cordon.CallInfo, r cordon.CallReport) { billed = r.Usage.Allocated },
		}))
		check(t, r.Install(r.ctx, "p", litter(), cordon.WithFreshInstances(1)))
		for range 2 {
			_, err := r.Plugin("p").Call(r.ctx, "Litter", 0, 0)
			check(t, err)
		}
		if (billed > 1<<20) != initializes {
			t.Errorf("under a ceiling of %d, the second instance allocated %d bytes", ceiling, billed)
		}
	}
}
