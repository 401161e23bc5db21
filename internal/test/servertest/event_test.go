package servertest

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/test/servertest/town"
)

// chat publishes an order for each version, and sums up the delivery.
func (r *rig) chat(first, second string, opts ...cordon.CallOption) string {
	r.t.Helper()
	d, err := town.PublishChat(r.ctx, r.Server, town.Chat{Orders: map[int]string{1: first, 2: second}}, opts...)
	check(r.t, err)
	return summary(d)
}

func summary(d cordon.Delivery) string {
	s := fmt.Sprint(d.Handled, d.AnsweredBy)
	for _, f := range d.Failures {
		s += fmt.Sprint(" ", f.Plugin, ":", cordon.CodeOf(f.Err))
	}
	return s
}

func TestEventsGoInOrderOfPriority(t *testing.T) {
	r := newRig(t)
	same(t, r.chat("x", "x"), "0")
	r.start("a", two())
	r.start("c", one())
	r.start("b", one())
	check(t, r.Install(r.ctx, "deaf", small()))
	r.take()
	var used cordon.Usage
	same(t, r.chat("1", "2", cordon.WithUsage(&used)), "3")
	same(t, used.HostCalls, "3")
	r.logged("b>1 c>1 a>2")

	r.start("b", two())
	r.start("a", one())
	check(t, r.Uninstall(r.ctx, "c"))
	same(t, r.chat("1", "2"), "2")
	r.logged("c:uninstalled a>1 b>2")
}

func TestFailureStopsNoOtherPlugin(t *testing.T) {
	r := newRig(t, cordon.WithInstallDefaults(cordon.WithQuarantine(2, time.Hour, time.Hour)))
	r.start("bad", one())
	r.start("good", two())
	same(t, r.chat("error", ""), "1 bad:kernel.error")
	same(t, r.chat("panic", ""), "1 bad:kernel.panic")
	same(t, r.chat("spin", ""), "1 bad:limit.fuel")
	same(t, r.chat("", ""), "1 bad:server.quarantined")
}

func TestHookStopsAtTheFirstAnswer(t *testing.T) {
	r := newRig(t)
	r.start("high", one())
	r.start("low", two())
	for bid, want := range map[town.Bid]string{
		{Least: 1}:                 "{1 [default]} 1high",
		{Least: 2}:                 "{2 []} 2low",
		{Least: 3}:                 "{0 []} 2",
		{Least: 1, Order: "error"}: "{2 []} 1low high:kernel.error",
		{Least: 3, Order: "spin"}:  "{0 []} 1 high:limit.fuel",
	} {
		offer, d, err := town.AskBid(r.ctx, r.Server, bid)
		check(t, err)
		same(t, fmt.Sprint(offer, " ", summary(d)), want)
	}
	same(t, r.status("low").Usage.Calls, "4")
}

func TestSubscribersChangeDuringDelivery(t *testing.T) {
	r := newRig(t)
	r.start("a", one())
	for _, name := range []string{"gone", "deaf", "new"} {
		check(t, r.Install(r.ctx, name, two()))
	}
	r.act = func(ctx context.Context) error {
		check(t, r.Uninstall(ctx, "gone"))
		check(t, r.Install(ctx, "deaf", small()))
		return r.Install(ctx, "new", two())
	}
	r.take()
	same(t, r.chat("act", "heard"), "2")
	r.logged("gone:uninstalled deaf:replaced new:replaced new>heard")
}

func TestSubscribingNeedsACapability(t *testing.T) {
	r := newRig(t)
	install := func(pkg []byte, p cordon.Policy) error { return r.Install(r.ctx, "p", pkg, cordon.WithPolicy(p)) }
	deaf := cordon.NewPolicy().Grant("town.host", cordon.HostStateWrite).Grant("town.bid.answer", cordon.HostStateRead)
	wantError(t, install(two(), deaf), cordon.ErrPolicyDenied, "event town.Chat", `Grant("town.chat.read", cordon.HostStateRead)`)
	wantError(t, install(two(), deaf.Grant("town.chat.read", 0)), cordon.ErrPolicyDenied, "HostStateRead")
	wantError(t, install(two(), deaf.Grant("town.chat.read", cordon.HostStateRead, cordon.GrantParams(1))), cordon.ErrPolicyGrant)

	// A forged package gains nothing by naming a capability that it has.
	forged := func(change func(*ir.Duty)) []byte {
		return altered(t, two(), func(k *ir.Kernel) {
			for i := range k.Exports {
				if e := &k.Exports[i]; e.Name == "Heard" {
					change(&e.Duty)
				} else {
					e.Duty = ir.Duty{}
				}
			}
		})
	}
	wantError(t, install(forged(func(d *ir.Duty) { d.Capability = "town.bid.answer" }), deaf), cordon.ErrLinkMismatch, "capability mismatch")
	wantError(t, install(forged(func(d *ir.Duty) { d.Event = "town.Secret" }), policy), cordon.ErrLinkMissing, "WithTopics")
	wantError(t, install(forged(func(d *ir.Duty) { d.Event, d.Capability = "town.Bid", "town.bid.answer" }), policy), cordon.ErrLinkMismatch, "signature mismatch")
}

func TestGrantsEndDeliveries(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		grant := func(opt cordon.GrantOption) cordon.InstallOption {
			return cordon.WithPolicy(policy.Grant("town.chat.read", cordon.HostStateRead, opt))
		}
		r.start("expires", two(), grant(cordon.GrantUntil(time.Now().Add(time.Minute))))
		r.start("quota", two(), grant(cordon.GrantQuota(1)))
		r.start("revoked", one())
		r.act = func(ctx context.Context) error { return cordon.HostCallFrom(ctx).Plugin().Revoke("town.chat.*") }
		same(t, r.chat("act", ""), "3")
		time.Sleep(time.Minute)
		same(t, r.chat("x", "x"), "0 revoked:policy.revoked expires:policy.expired quota:policy.quota")
		r.logged("")
	})
}

func TestPublishersMistakes(t *testing.T) {
	r := newRig(t)
	r.start("p", two())
	_, err := cordon.Publish(r.ctx, r.Server, &town.Chat{})
	wantError(t, err, cordon.ErrCallArgument, "*town.Chat")
	_, err = cordon.Publish(r.ctx, r.Server, town.Bid{})
	wantError(t, err, cordon.ErrCallSignature, "Ask[town.Offer]")
	_, _, err = cordon.Ask[int](r.ctx, r.Server, town.Chat{})
	wantError(t, err, cordon.ErrCallSignature, "Publish")
	ctx, cancel := context.WithCancel(r.ctx)
	cancel()
	_, err = town.PublishChat(ctx, r.Server, town.Chat{})
	wantError(t, err, cordon.ErrCallCanceled)
	same(t, r.status("p").Usage.Calls, "0")
}

func TestHostMayAddFieldsToAnEvent(t *testing.T) {
	type later struct {
		Room   string
		Orders map[int]string
	}
	r, topics := newRig(t), town.Topics()
	topics[0].Event = reflect.TypeFor[later]()
	server, err := cordon.NewServer(r.host, policy, cordon.WithTopics(topics...))
	check(t, err)
	check(t, server.Install(r.ctx, "p", two()))
	_, err = cordon.Publish(r.ctx, server, later{"hall", map[int]string{2: "heard"}})
	check(t, err)
	r.logged("p>heard")
	check(t, server.Shutdown(r.ctx))
}

// The pool has room when the plugin publishes, and another caller takes that before the event does.
func TestAnotherCallerCannotTakeAPluginsOwnEvent(t *testing.T) {
	var intrude func()
	observer := cordon.WithObserver(cordon.Observer{CallStart: func(ctx context.Context, info cordon.CallInfo) context.Context {
		if info.Topic != "" {
			intrude()
		}
		return ctx
	}})
	bubble(t, func(t *testing.T, r *rig) {
		client := r.start("p", one(), cordon.WithPooledInstances(2))
		var other func() string
		intrude = sync.OnceFunc(func() { other = r.begin(r.ctx, client, "wait") })
		r.act = func(ctx context.Context) error {
			d, err := town.PublishChat(ctx, r.Server, town.Chat{Orders: map[int]string{1: "heard"}})
			r.record(fmt.Sprint(d.Deferred, d.Failures))
			return err
		}
		check(t, r.do(client, "act"))
		close(r.release)
		same(t, other(), "v1")
		r.logged("[p] [] p>heard")
	}, observer)
}
