package servertest

import (
	"context"
	"math/rand/v2"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/clock"
	"github.com/cordon/cordon/internal/test/servertest/town"
)

// TestSoak makes ten million calls if CORDON_SOAK is set.
func TestSoak(t *testing.T) {
	const callers, rounds, budget = 8, 10, 200_000
	total := 200_000
	if os.Getenv("CORDON_SOAK") != "" {
		total = 10_000_000
	} else if os.Getenv("CORDON_LONG") == "" {
		t.Skip("set CORDON_LONG, or CORDON_SOAK for the whole of it")
	}
	host, err := cordon.NewHost(cordon.WithBindings(slices.Concat(town.VaultBindings(new(lab)), clock.Bindings())...))
	check(t, err)
	defer host.Close()
	server, err := cordon.NewServer(host, policy.WithFuel(100_000_000).WithWallTime(time.Minute), cordon.WithInstallDefaults(cordon.WithQueue(callers, time.Minute)),
		cordon.WithObserver(cordon.Observer{Notice: func(n cordon.Notice) {
			if n.Err != nil {
				t.Errorf("%s: %v", n.Kind, n.Err)
			}
		}}))
	check(t, err)
	defer server.Shutdown(context.Background()) //nolint:errcheck // it fails only if its context ends
	check(t, server.Install(t.Context(), "cache", building("cache")()))
	cache := server.Plugin("cache")
	get, err := cordon.Lookup[struct{ n int }, struct{ length int }](cache, "Get")
	check(t, err)

	var memory []int64
	var most atomic.Int64
	for round := range rounds {
		each := total / rounds / callers
		together(callers, func(caller int) {
			random := rand.New(rand.NewPCG(uint64(round), uint64(caller)))
			var used cordon.Usage
			for i := range each {
				// The keys drift, so all of the data is replaced again and again.
				n := (round*each+i)*callers/4 + random.IntN(5000)
				got, err := get.Call(t.Context(), struct{ n int }{n}, cordon.WithBudget(cordon.Budget{Fuel: budget}), cordon.WithUsage(&used))
				if err != nil || got.length != n%500 {
					t.Errorf("key %d: got %d, %v", n, got.length, err)
					return
				}
				if used.Fuel > most.Load() {
					most.Store(used.Fuel)
				}
			}
		})
		status, _ := cache.Status()
		memory = append(memory, status.Usage.PeakMemory)
	}
	var calls, ticks int
	_, err = cache.Call(t.Context(), "Stats", cordon.WithResults(&calls, &ticks))
	check(t, err)
	t.Logf("%d calls and %d ticks; the dearest call took %d fuel; the peak of memory after each round: %v", calls, ticks, most.Load(), memory)
	if calls != total || ticks == 0 {
		t.Errorf("the plugin counts %d calls and %d ticks", calls, ticks)
	}
	if early, last := memory[rounds/2-1], memory[rounds-1]; last > early+early/4 {
		t.Errorf("the peak of memory rose from %d to %d in the second half", early, last)
	}
}
