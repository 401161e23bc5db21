package servertest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/test/servertest/guild"
)

// addMod installs a mod that marks each blow with its name.
func (r *rig) addMod(name, more string, opts ...cordon.InstallOption) {
	r.t.Helper()
	r.add(name, mod, append(opts, settings(fmt.Sprintf(`{"Mark": %q%s}`, name, more)))...)
}

func TestChainComposes(t *testing.T) {
	r := newGuild(t)
	blow, p, err := guild.ChainBlow(r.ctx, r.Server, guild.Blow{Points: 20})
	same(t, []any{blow.Points, p.Handled, err}, "[20 0 <nil>]")

	r.addMod("armor", `, "Add": -5`)
	r.addMod("critical", `, "Times": 2`, cordon.WithRank(1))
	r.add("idle", mod)
	var used cordon.Usage
	given := guild.Blow{Points: 20, Trail: make([]string, 0, 8)}
	blow, p, err = guild.ChainBlow(r.ctx, r.Server, given, cordon.WithUsage(&used))
	same(t, []any{blow.Points, blow.Trail, p.Handled, p.Failures, err}, "[35 [critical armor] 3 [] <nil>]")
	var edits []string
	for _, e := range p.Edits {
		edits = append(edits, fmt.Sprint(e.Plugin, e.Fields, e.Before.Points, e.After.Points, e.After.Trail))
	}
	same(t, edits, "[critical[Points Trail] 20 40 [critical] armor[Points Trail] 40 35 [critical armor]]")
	same(t, given.Trail[:1], "[]")
	same(t, used.Fuel > 0, "true")
}

func TestChainVeto(t *testing.T) {
	r := newGuild(t)
	r.addMod("a", `, "Add": 1`)
	r.addMod("b", `, "Add": 1, "Order": "veto"`)
	r.addMod("c", "")
	blow, p, err := guild.ChainBlow(r.ctx, r.Server, guild.Blow{Points: 20})
	wantError(t, err, cordon.ErrServerVetoed, "plugin b vetoed guild.Blow")
	same(t, []any{blow.Points, p.VetoedBy, p.Reason, len(p.Edits), p.Handled, r.say("c", "Heard")}, `[0 b no\nblows 1 2 0]`)
	same(t, r.status("b").Usage.Failures, "map[]")
}

func TestChainFailures(t *testing.T) {
	for order, code := range map[string]cordon.Code{"fail": cordon.ErrKernelError, "panic": cordon.ErrKernelPanic, "spin": cordon.ErrLimitFuel} {
		r := newGuild(t)
		r.addMod("a", `, "Add": 1`)
		r.addMod("b", `, "Add": 10, "Order": "`+order+`"`)
		r.addMod("c", `, "Add": 100`)
		blow, p, err := guild.ChainBlow(r.ctx, r.Server, guild.Blow{})
		same(t, []any{blow.Points, blow.Trail, failures(p.Failures), p.VetoedBy, err}, "[101 [a c] [b:"+string(code)+"]  <nil>]")

		r.add("b", mod, cordon.WithRequired(true))
		blow, p, err = guild.ChainBlow(r.ctx, r.Server, guild.Blow{})
		wantError(t, err, cordon.ErrServerRequired, "plugin b")
		same(t, []any{blow.Points, errors.Is(err, code), len(p.Failures), p.VetoedBy, r.say("c", "Heard")}, "[0 true 1  1]")
	}
}

func TestChainNeedsARequiredPluginThatIsResting(t *testing.T) {
	r := newGuild(t)
	r.addMod("guard", `, "Order": "panic"`, cordon.WithRequired(true), cordon.WithQuarantine(1, time.Hour, time.Hour))
	for _, cause := range []cordon.Code{cordon.ErrKernelPanic, cordon.ErrServerQuarantined} {
		_, _, err := guild.ChainBlow(r.ctx, r.Server, guild.Blow{})
		wantError(t, err, cordon.ErrServerRequired, string(cause))
	}
}

func TestChainOutlastsASlowPlugin(t *testing.T) {
	guildBubble(t, func(t *testing.T, r *rig) {
		r.addMod("a", `, "Order": "wait"`)
		r.addMod("b", "")
		r.addMod("c", `, "Order": "wait"`)
		chain := func() (guild.Blow, cordon.Passage[guild.Blow], error) {
			ctx, cancel := context.WithTimeout(r.ctx, time.Second)
			defer cancel()
			return guild.ChainBlow(ctx, r.Server, guild.Blow{})
		}
		start := time.Now()
		blow, p, err := chain()
		same(t, []any{blow.Trail, failures(p.Failures), err, time.Since(start)}, "[[b] [a:call.canceled c:call.canceled] <nil> 750ms]")
		same(t, r.say("a", "Heard"), "1")

		r.add("a", mod, cordon.WithRequired(true))
		start = time.Now()
		_, _, err = chain()
		wantError(t, err, cordon.ErrServerRequired)
		same(t, time.Since(start), "1s")
	}, mod)
}

func TestChainKeepsWhatAPluginCannotSee(t *testing.T) {
	r := newGuild(t)
	r.add("old", oldMod)
	zone, now := time.FixedZone("X", 3600), time.Now()
	blow := func(order string) guild.Blow {
		return guild.Blow{
			Trail: []string{order}, Origin: "cave", At: now.In(zone), Weapon: &guild.Weapon{Edge: guild.Effect{Power: 1, Source: "smith"}},
			Effects: []guild.Effect{{Power: 1, Source: "a"}, {Power: 2, Source: "b"}},
			Wards:   map[string]guild.Effect{"fire": {Power: 1, Source: "c"}, "ice": {Power: 2, Source: "d"}},
		}.WithSecret(7)
	}
	given := blow("nothing")
	given.Weapon.Edge.Power = math.NaN()
	got, p, err := guild.ChainBlow(r.ctx, r.Server, given)
	same(t, []any{reflect.DeepEqual(got, given), p.Edits, p.Handled, err}, "[true [] 1 <nil>]")

	given = blow("change")
	got, p, err = guild.ChainBlow(r.ctx, r.Server, given)
	check(t, err)
	same(t, []any{got.Points, got.Origin, got.Secret(), *got.Weapon, got.Effects, got.Wards}, "[1 cave 7 {{2 smith}} [{1 a} {2 b} {3 }] map[fire:{9 c}]]")
	same(t, []any{p.Edits[0].Fields, got.At.Location() == zone, reflect.DeepEqual(given, blow("change"))}, "[[Points Weapon Effects Wards] true true]")

	got, p, err = guild.ChainBlow(r.ctx, r.Server, blow("reverse"))
	same(t, []any{reflect.DeepEqual(got, blow("reverse")), p.Edits, err}, "[true [] <nil>]")
	wantError(t, p.Failures[0].Err, cordon.ErrLinkMismatch, "Effects", "Source", "build the plugin against")
}

func TestChainIsCalledAsOne(t *testing.T) {
	r := newGuild(t)
	_, err := cordon.Publish(r.ctx, r.Server, guild.Blow{})
	wantError(t, err, cordon.ErrCallSignature, "use Chain")
	_, _, err = cordon.Chain(r.ctx, r.Server, guild.Paid{})
	wantError(t, err, cordon.ErrCallSignature, "use Publish")
	wantError(t, r.Install(r.ctx, "mod", mod(), cordon.WithPolicy(cordon.NewPolicy())), cordon.ErrPolicyDenied, "town.blow")

	plain := guild.Topics()
	plain[0].Chain = false
	wantError(t, newRig(t, cordon.WithTopics(plain...)).Install(r.ctx, "old", oldMod()), cordon.ErrLinkMismatch, "guild.Blow")
}

func TestChainKeepsElementsAfterOneThatChanged(t *testing.T) {
	r := newGuild(t)
	r.add("old", oldMod)
	got, p, err := guild.ChainBlow(r.ctx, r.Server, guild.Blow{Trail: []string{"first"}, Effects: []guild.Effect{{Power: 1}, {Power: 5, Source: "b"}}})
	same(t, []any{got.Effects, p.Failures, err}, "[[{2 } {5 b}] [] <nil>]")
}

func TestAHandlerCannotOverloadTheNext(t *testing.T) {
	for _, tight := range []cordon.Policy{policy.WithFuel(1_000_000), policy.WithFuel(1e9).WithMemory(1 << 20), policy.WithMaxAllocated(1 << 18)} {
		r := newGuild(t)
		r.addMod("a", `, "Pads": true`, cordon.WithPolicy(policy.WithFuel(1e9)))
		r.addMod("b", "", cordon.WithPolicy(tight))
		outcomes := map[string]bool{}
		for n := 100; n < 20_000; n += n / 8 {
			_, p, err := guild.ChainBlow(r.ctx, r.Server, guild.Blow{Points: n})
			check(t, err)
			outcomes[fmt.Sprint(failures(p.Failures))] = true
		}
		r.logged("")
		same(t, outcomes["[]"] && outcomes["[b:call.argument]"], "true")
	}
}

func TestASmallEditLeavesALargeEventItsHandlers(t *testing.T) {
	r := newGuild(t)
	r.addMod("a", "")
	r.addMod("b", "", cordon.WithPolicy(policy.WithMemory(4<<20)))
	blow, p, err := guild.ChainBlow(r.ctx, r.Server, guild.Blow{Origin: strings.Repeat("x", 1200_000)})
	same(t, []any{blow.Trail, p.Failures, err}, "[[a b] [] <nil>]")
}
