package bindings_test

import (
	"errors"
	oldrand "math/rand"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings"
	"github.com/cordon/cordon/bindings/clock"
	"github.com/cordon/cordon/bindings/random"
)

var midnight = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func clockPolicy(c clock.Grant, r random.Grant) cordon.Policy {
	return cordon.NewPolicy().WithWallTime(time.Minute).
		Grant(clock.Capability, cordon.Time, cordon.GrantParams(c)).Grant(random.Capability, cordon.Random, cordon.GrantParams(r))
}

func TestClockAndRandom(t *testing.T) {
	t.Parallel()
	r := newRig(t, slices.Concat(clock.Bindings(), random.Bindings()))
	logical := clock.Grant{Start: midnight}

	t.Run("a logical day", func(t *testing.T) {
		got := call[[]string](t, r.start(t, "clock", clockPolicy(logical, random.Grant{})), "Day")
		want := []string{"01:30 rang", "08:00 tick", "09:00 woke", "16:00 tick", "23:00 context deadline exceeded"}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		r.wantAudit(t, "clock ok")
	})

	t.Run("a run repeats exactly", func(t *testing.T) {
		race := func(seed *uint64) ([]string, cordon.Usage) {
			var usage cordon.Usage
			in := r.start(t, "clock", clockPolicy(logical, random.Grant{Seed: seed}))
			return slices.Concat(call[[]string](t, in, "Race"), call[[]string](t, in, "Race", cordon.WithUsage(&usage))), usage
		}
		first, used := race(new(uint64(0)))
		if again, usedAgain := race(new(uint64(0))); !slices.Equal(first, again) || used != usedAgain {
			t.Errorf("with one seed:\n%q %v\n%q %v", first, used, again, usedAgain)
		}
		if half := len(first) / 2; first[1] == first[half+1] || first[0] >= first[half] {
			t.Errorf("the second call began again: %q", first)
		}
		other, _ := race(new(uint64(1<<64 - 1)))
		a, _ := race(nil)
		b, _ := race(nil)
		if first[1] == other[1] || a[1] == b[1] {
			t.Errorf("the numbers do not differ: %s %s, %s %s", first[1], other[1], a[1], b[1])
		}
		if !slices.ContainsFunc(r.audited(), func(e cordon.AuditEvent) bool { return e.Resource == "random" }) {
			t.Error("no event names the source")
		}
	})

	t.Run("the end of time", func(t *testing.T) {
		in := r.start(t, "clock", clockPolicy(logical, random.Grant{}))
		for range 3 {
			if d := call[time.Duration](t, in, "Sleep", time.Duration(1<<63-1)); d < 0 {
				t.Errorf("the clock went back by %v", -d)
			}
		}
	})

	t.Run("a loop of long turns sees its timeout", func(t *testing.T) {
		slow := clock.Grant{Start: midnight, Step: bindings.Duration(5 * time.Millisecond)}
		if late := call[int](t, r.start(t, "clock", clockPolicy(slow, random.Grant{})), "Late", time.Second); late > 1 {
			t.Errorf("%d turns began too late", late)
		}
	})

	t.Run("the host's clock", func(t *testing.T) {
		in := r.start(t, "clock", clockPolicy(clock.Grant{}, random.Grant{}))
		before := time.Now()
		if d := call[time.Duration](t, in, "Sleep", 20*time.Millisecond); d < 20*time.Millisecond || d > time.Since(before) {
			t.Errorf("slept for %v of %v", d, time.Since(before))
		}
		call[int](t, in, "Spin", 5*time.Millisecond)
		if trace := call[[]string](t, in, "Race"); trace[0][:16] < before.UTC().Format(time.RFC3339)[:16] {
			t.Errorf("the time is %s", trace[0])
		}
		_, err := in.Call(t.Context(), "Sleep", time.Hour, cordon.WithBudget(cordon.Budget{WallTime: 10 * time.Millisecond}))
		if !errors.Is(err, cordon.ErrLimitTime) {
			t.Errorf("sleeping past the deadline: %v", err)
		}
	})

	t.Run("refusals", func(t *testing.T) {
		for want, policies := range map[cordon.Code][]cordon.Policy{
			cordon.ErrPolicyDenied: {cordon.NewPolicy().Grant("time.*", cordon.Time), cordon.NewPolicy().Grant("random.*", cordon.Random)},
			cordon.ErrPolicyGrant: {
				clockPolicy(clock.Grant{Step: 1}, random.Grant{}),
				clockPolicy(clock.Grant{Start: midnight.AddDate(500, 0, 0)}, random.Grant{}),
				clockPolicy(logical, random.Grant{}).Grant(random.Capability, cordon.Random, cordon.GrantParams(map[string]int{"seed": -1})),
			},
		} {
			for i, policy := range policies {
				if _, err := r.Load(t.Context(), build(t, "clock"), policy); !errors.Is(err, want) {
					t.Errorf("policy %d: got %v, want %s", i, err, want)
				}
			}
		}
	})
}

func TestSeededGeneratorsNeedNoGrant(t *testing.T) {
	t.Parallel()
	old, data := oldrand.New(oldrand.NewSource(7)), make([]byte, 3)
	old.Read(data)
	want := []uint64{uint64(data[2]), old.Uint64(), rand.New(rand.NewPCG(1, 2)).Uint64N(1000), rand.NewChaCha8([32]byte{1}).Uint64()}
	if got := call[[]uint64](t, newRig(t, nil).start(t, "random", cordon.NewPolicy()), "Seeded"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
