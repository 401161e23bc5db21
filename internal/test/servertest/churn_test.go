package servertest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/test/servertest/guild"
)

// Two rooms each have a guard, a bank and shops. While those are replaced, and other mods come, go
// and move, every chain, event and call must keep to its room and give a whole answer.
func TestPluginsWorkTogetherThroughChurn(t *testing.T) {
	const changes = 120
	rooms := []string{"east", "west"}
	var strays atomic.Int64
	r := newGuild(t, cordon.WithInstallDefaults(cordon.WithPolicy(policy.WithWallTime(time.Minute)), cordon.WithQueue(256, time.Minute)),
		cordon.WithObserver(cordon.Observer{CallEnd: func(_ context.Context, info cordon.CallInfo, _ cordon.CallReport) {
			room, _, _ := strings.Cut(info.Plugin, "-")
			if room != "rover" && (info.Scope != "" && info.Scope != room || info.Caller != "" && !strings.HasPrefix(info.Caller, room)) {
				strays.Add(1)
			}
		}}))
	// A bank publishes to its room, which its shops hear: some are calling it, and some are waiting for it.
	r.act = func(ctx context.Context) error {
		room, _, _ := strings.Cut(cordon.HostCallFrom(ctx).Plugin().Name(), "-")
		_, err := guild.PublishPaid(ctx, r.Server, guild.Paid{}, cordon.InScope(room))
		return err
	}
	for _, room := range rooms {
		in := cordon.WithScopes(room)
		r.addMod(room+"-guard", `, "Add": 1`, in, cordon.WithRequired(true), cordon.WithRank(1))
		r.add(room+"-bank", bank, in, provides)
		r.add(room+"-shop", fullShop, in)
		r.add(room+"-stall", overlapShop, in)
	}
	overlapBank()

	var rounds atomic.Int64
	work := []func(random *rand.Rand, room string) error{
		func(_ *rand.Rand, room string) error {
			blow, p, err := guild.ChainBlow(r.ctx, r.Server, guild.Blow{}, cordon.InScope(room))
			want := []string{room + "-guard", "rover"}[:min(len(p.Edits), 2)]
			if err == nil && (len(want) == 0 || !slices.Equal(blow.Trail, want) || blow.Points != 1+10*(len(want)-1) || p.Failures != nil) {
				err = fmt.Errorf("got %+v after %+v", blow, p)
			}
			return err
		},
		func(_ *rand.Rand, room string) error {
			d, err := guild.PublishPaid(r.ctx, r.Server, guild.Paid{}, cordon.InScope(room))
			if err == nil && (d.Handled < 3 || d.Handled > 4 || d.Failures != nil) {
				err = fmt.Errorf("got %+v", d)
			}
			return err
		},
		func(random *rand.Rand, room string) error {
			name := room + []string{"-shop", "-stall"}[random.IntN(2)]
			// A call that meets the bank's event on its way to the shop is refused, and nothing else is.
			got := strings.ReplaceAll(r.say(name, "Ask", "caller", 2)+" "+r.say(name, "Ask", "act", 1), notCalled("call.reentrant"), "met")
			if who, what, _ := strings.Cut(got, " "); who != name && who != "met" || what != "noted" && what != "met" {
				return errors.New(got)
			}
			return nil
		},
	}
	change := []func(random *rand.Rand, room string) error{
		func(random *rand.Rand, room string) error {
			return r.Install(r.ctx, room+"-bank", [][]byte{bank(), overlapBank()}[random.IntN(2)], cordon.WithPooledInstances(1+random.IntN(2)))
		},
		func(_ *rand.Rand, room string) error { return r.Install(r.ctx, room+"-shop", fullShop()) },
		func(_ *rand.Rand, room string) error { return r.Install(r.ctx, room+"-guard", mod()) },
		func(_ *rand.Rand, room string) error {
			return r.Install(r.ctx, "rover", mod(), cordon.WithScopes(room), settings(`{"Mark": "rover", "Add": 10}`))
		},
		func(_ *rand.Rand, room string) error { return r.SetScopes(r.ctx, "rover", room) },
		func(*rand.Rand, string) error { return r.Uninstall(r.ctx, "rover") },
	}
	var left atomic.Int64
	left.Store(2)
	together(8, func(n int) {
		random := rand.New(rand.NewPCG(21, uint64(n)))
		if n < 2 {
			defer left.Add(-1)
			for range changes / 2 {
				if err := change[random.IntN(len(change))](random, rooms[random.IntN(2)]); err != nil && cordon.CodeOf(err) != cordon.ErrServerUnknown {
					t.Error("a change failed:", err)
				}
			}
			return
		}
		for ; left.Load() > 0; rounds.Add(1) {
			if err := work[n%len(work)](random, rooms[random.IntN(2)]); err != nil {
				t.Errorf("worker %d: %v", n, err)
				return
			}
		}
	})
	t.Log(rounds.Load(), "rounds")
	if log := r.take(); strays.Load() > 0 || strings.Contains(log, "state-lost") || rounds.Load() == 0 {
		t.Errorf("%d calls left their rooms in %d rounds, and the log is %s", strays.Load(), rounds.Load(), log)
	}
}
