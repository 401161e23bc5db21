package servertest

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/test/servertest/guild"
)

// hearers publishes an event, and returns the log.
func (r *rig) hearers(opts ...cordon.CallOption) string {
	r.t.Helper()
	d, err := guild.PublishPaid(r.ctx, r.Server, guild.Paid{Note: "heard"}, opts...)
	same(r.t, []any{d.Failures, err}, "[[] <nil>]")
	return r.take()
}

func TestScopes(t *testing.T) {
	r := newGuild(t)
	r.addMod("a", `, "Add": 1`, cordon.WithScopes("one"))
	r.addMod("b", `, "Add": 2`, cordon.WithScopes("two", "*", "two"))
	r.addMod("both", `, "Add": 3`, cordon.WithScopes("two", "one"), cordon.WithRank(-1))
	r.addMod("every", `, "Add": 4`, cordon.WithAllScopes())
	r.addMod("none", `, "Add": 5`)
	same(t, r.hearers(cordon.InScope("one")), "a>heard every>heard both>heard")
	same(t, r.hearers(cordon.InScope("two")), "b>heard every>heard both>heard")
	same(t, r.hearers(cordon.InScope("empty")), "every>heard")
	same(t, r.hearers(), "a>heard b>heard every>heard none>heard both>heard")

	price, d, err := guild.AskPrice(r.ctx, r.Server, guild.Price{}, cordon.InScope("two"))
	same(t, []any{price, d.AnsweredBy, err}, "[2 b <nil>]")
	blow, _, err := guild.ChainBlow(r.ctx, r.Server, guild.Blow{}, cordon.InScope("one"))
	same(t, []any{blow.Trail, err}, "[[a every both] <nil>]")
	same(t, []any{r.status("b").Scopes, r.status("every").AllScopes, r.status("both").Rank}, "[[* two] true -1]")
}

func TestScopesChange(t *testing.T) {
	r := newGuild(t)
	r.addMod("a", "", cordon.WithScopes("one"))
	same(t, r.hearers(cordon.InScope("one")), "a>heard")
	check(t, r.SetScopes(r.ctx, "a", "two"))
	r.logged("a:rearranged")
	same(t, r.hearers(cordon.InScope("one"))+"|"+r.hearers(cordon.InScope("two")), "|a>heard")
	same(t, r.say("a", "Heard"), "2")

	r.add("a", mod)
	same(t, r.hearers(cordon.InScope("one"))+"|"+r.hearers(cordon.InScope("two")), "|a>heard")
	check(t, r.Uninstall(r.ctx, "a"))
	r.take()
	same(t, r.hearers(cordon.InScope("two")), "")
	wantError(t, r.SetScopes(r.ctx, "a"), cordon.ErrServerUnknown)
}

func TestAQueuedEventStaysInItsScope(t *testing.T) {
	guildBubble(t, func(t *testing.T, r *rig) {
		r.addMod("a", "", cordon.WithScopes("one"))
		for _, note := range []string{"wait", "secret"} {
			go guild.PublishPaid(r.ctx, r.Server, guild.Paid{Note: note}, cordon.InScope("one")) //nolint:errcheck // the log tells
			synctest.Wait()
		}
		check(t, r.SetScopes(r.ctx, "a", "two"))
		close(r.release)
		synctest.Wait()
		r.logged("a:rearranged")
	}, mod)
}

func TestAnEchoStaysInItsScope(t *testing.T) {
	r := newGuild(t)
	r.addMod("a", `, "Order": "act"`, cordon.WithScopes("one"))
	r.addMod("b", "", cordon.WithScopes("two"))
	r.act = func(ctx context.Context) error {
		_, err := guild.PublishPaid(ctx, r.Server, guild.Paid{Note: "echo"}, cordon.InScope("one"))
		return err
	}
	_, _, err := guild.ChainBlow(r.ctx, r.Server, guild.Blow{}, cordon.InScope("one"))
	check(t, err)
	r.logged("a>echo")
}

func TestWrongScopes(t *testing.T) {
	r := newGuild(t)
	r.addMod("a", "", cordon.WithScopes("one"))
	for _, name := range []string{"", "a\nb"} {
		_, err := guild.PublishPaid(r.ctx, r.Server, guild.Paid{Note: "leak"}, cordon.InScope(name))
		wantError(t, err, cordon.ErrCallArgument, "not a scope's name")
		wantError(t, r.SetScopes(r.ctx, "a", name), cordon.ErrCallArgument)
		wantError(t, r.Install(r.ctx, "b", mod(), cordon.WithScopes(name)), cordon.ErrCallArgument)
	}
	_, err := guild.PublishPaid(r.ctx, r.Server, guild.Paid{Note: "leak"}, cordon.InScope("two"), cordon.InScope("one"))
	wantError(t, err, cordon.ErrCallArgument, "several scopes")
	_, err = r.Plugin("a").Call(r.ctx, "Heard", cordon.InScope("one"))
	wantError(t, err, cordon.ErrCallArgument, "only for events")
	r.logged("")
}

// BenchmarkScope publishes to one plugin, alone and beside a thousand in other scopes.
func BenchmarkScope(b *testing.B) {
	for _, others := range []int{0, 1000} {
		b.Run(fmt.Sprint("others=", others), func(b *testing.B) {
			r := newGuild(b)
			for i := range others + 1 {
				r.add(fmt.Sprint("mod", i), mod, cordon.WithScopes(fmt.Sprint("room", i)))
			}
			for b.Loop() {
				if d, err := guild.PublishPaid(context.Background(), r.Server, guild.Paid{}, cordon.InScope("room0")); err != nil || d.Handled != 1 {
					b.Fatal(d, err)
				}
			}
		})
	}
}
