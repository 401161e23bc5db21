package servertest

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/test/servertest/town"
)

func TestInstallListUninstall(t *testing.T) {
	r := newRig(t)
	check(t, r.Install(r.ctx, "b", one(), hooks))
	check(t, r.Install(r.ctx, "a", small(), cordon.WithPolicy(cordon.NewPolicy())))
	r.logged("b>start b:installed a:installed")
	wantError(t, r.Install(r.ctx, "c", two(), cordon.WithPolicy(cordon.NewPolicy())), cordon.ErrPolicyDenied)
	list := r.List()
	same(t, []any{len(list), list[0].Name, list[1].Name, list[1].Version, list[1].Instances}, "[2 a b 1 1]")

	sum, err := r.Plugin("a").Call(r.ctx, "Add", 2, 3)
	check(t, err)
	same(t, sum, "[5]")
	text, err := r.Plugin("a").CallJSON(r.ctx, "Add", []json.RawMessage{[]byte("4"), []byte("5")})
	check(t, err)
	same(t, string(text[0]), "9")
	_, err = r.Plugin("a").Call(r.ctx, "Sub")
	wantError(t, err, cordon.ErrCallExport)
	_, err = town.NewWorkerClient(r.Plugin("b").Extension("other"))
	wantError(t, err, cordon.ErrCallExport)
	client, err := town.NewWorkerClient(r.Plugin("b").Extension("worker"))
	check(t, err)
	r.counts(client, "v1#1")

	check(t, r.Uninstall(r.ctx, "b"))
	r.logged("b>stop b:uninstalled")
	wantError(t, r.do(client, ""), cordon.ErrServerUnknown, `"b"`)
	wantError(t, r.Uninstall(r.ctx, "b"), cordon.ErrServerUnknown)
	check(t, r.Install(r.ctx, "b", two()))
	r.counts(client, "v2#1")
}

func TestWrongOptions(t *testing.T) {
	r := newRig(t)
	for _, opt := range []cordon.InstallOption{
		cordon.WithPooledInstances(0), cordon.WithFreshInstances(-1), cordon.WithQueue(-1, 0), cordon.WithFuelRate(0),
		cordon.WithQuarantine(0, 1, 1), cordon.WithQuarantine(1, 2, 1),
	} {
		wantError(t, r.Install(r.ctx, "p", small(), opt), cordon.ErrHostConfig)
		_, err := cordon.NewServer(r.host, policy, cordon.WithInstallDefaults(opt))
		wantError(t, err, cordon.ErrHostConfig)
	}
	for _, name := range []string{"", "a\nb", "\xff", string(make([]byte, 300))} {
		wantError(t, r.Install(r.ctx, name, small()), cordon.ErrCallArgument)
	}
	_, err := cordon.NewServer(r.host, policy.WithFuel(-1))
	wantError(t, err, cordon.ErrPolicyInvalid)
	_, err = cordon.NewServer(nil, policy)
	wantError(t, err, cordon.ErrHostConfig)
	_, err = cordon.NewServer(r.host, policy, cordon.WithTopics(town.Topics()...), cordon.WithTopics(town.Topics()[0], cordon.Topic{ID: "a", Capability: "b"}))
	wantError(t, err, cordon.ErrHostConfig, "declared twice", "must be a struct")
}

func TestReview(t *testing.T) {
	r := newRig(t)
	review, err := r.Review(r.ctx, "p", two())
	check(t, err)
	same(t, []any{review.Replaces, review.Capabilities, review.Effects}, "[false [town.bid.answer town.chat.read town.host] HostStateRead|HostStateWrite]")

	check(t, r.Install(r.ctx, "p", altered(t, two(), func(k *ir.Kernel) { k.Exports[0].Duty = ir.Duty{} })))
	review, err = r.Review(r.ctx, "p", two())
	check(t, err)
	same(t, []any{review.Replaces, review.Capabilities, review.Effects, review.Bindings, review.Subscriptions, len(review.Manifest.Subscriptions)},
		"[true [town.bid.answer]  [] [{town.Bid town.bid.answer 0}] 2]")
	_, err = r.Review(r.ctx, "p", two()[:100])
	wantError(t, err, cordon.ErrPackageFormat)
}

func TestPooledCallsInFlightFinishOnTheOldVersion(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		client := r.start("p", one(), hooks, cordon.WithPooledInstances(2))
		running, beside, queued := r.begin(r.ctx, client, "wait"), r.begin(r.ctx, client, "wait"), r.begin(r.ctx, client, "")
		check(t, r.Install(r.ctx, "p", two(), settings("{}")))
		same(t, queued(), "v2")
		r.counts(client, "v2#1")
		r.logged("p>start p:replaced")
		same(t, r.status("p").Instances, "3")
		close(r.release)
		same(t, running()+beside(), "v1v1")
		synctest.Wait()
		r.logged("p>stop p>stop")
		same(t, []any{r.status("p").Instances, r.status("p").Version, r.status("p").Usage.Calls}, "[1 2 4]")
	})
}

func TestBadVersionLeavesTheOldServing(t *testing.T) {
	r := newRig(t)
	client := r.start("p", one())
	r.counts(client, "v1#1")
	before := r.status("p")
	wantError(t, r.Install(r.ctx, "p", two()[:1000]), cordon.ErrPackageFormat)
	wantError(t, r.Install(r.ctx, "p", altered(t, two(), func(k *ir.Kernel) { k.Exports[0].Name = "?" })), cordon.ErrVerifyIR)
	wantError(t, r.Install(r.ctx, "p", small()), cordon.ErrCallExport, "would break a client", `"Count"`, "uninstall")
	wantError(t, r.Install(r.ctx, "p", one(), cordon.WithPolicy(policy.WithFuel(1))), cordon.ErrServerStart, "initialization", "limit.fuel")
	for order, cause := range map[string]cordon.Code{"spin": cordon.ErrLimitFuel, "panic": cordon.ErrKernelPanic, "error": cordon.ErrKernelError} {
		err := r.Install(r.ctx, "p", one(), settings(`{"OnStop": "stop", "OnStart": "`+order+`"}`))
		if wantError(t, err, cordon.ErrServerStart, "start hook"); !errors.Is(err, cause) {
			t.Errorf("%v is not %s", err, cause)
		}
	}
	r.counts(client, "v1#2")
	r.logged("")
	after := r.status("p")
	same(t, []any{after.Version, after.Instances, after.Usage.Memory == before.Usage.Memory, after.Usage.Fuel > 5_000_000}, "[1 1 true true]")
}

func TestReplacementKeepsOptions(t *testing.T) {
	r := newRig(t)
	client := r.start("p", one(), cordon.WithFreshInstances(1))
	check(t, r.Configure(r.ctx, "p", []byte(`{"name": "kept"}`)))
	check(t, r.Install(r.ctx, "p", one()))
	r.counts(client, "v1#1")
	r.counts(client, "v1#1")
	same(t, r.show("p").Name, "kept")
}

// Run it with -race.
func TestReplacementUnderLoad(t *testing.T) {
	for name, mode := range map[string]cordon.InstallOption{
		"single": cordon.WithSingleInstance(), "pool": cordon.WithPooledInstances(4), "fresh": cordon.WithFreshInstances(4),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, cordon.WithInstallDefaults(cordon.WithQueue(16, time.Minute)))
			client := r.start("p", one(), mode)
			var calls atomic.Int64
			var wg sync.WaitGroup
			// Each replacement lets a burst of calls loose, and runs beside the last one.
			tokens := make(chan struct{}, 32)
			for caller := range 16 {
				wg.Go(func() {
					for range tokens {
						var err error
						if caller%4 > 0 {
							_, _, err = client.Count(r.ctx)
						} else if d, _ := town.PublishChat(r.ctx, r.Server, town.Chat{}); d.Handled != 1 {
							t.Errorf("the event was not handled once: %v", d)
						}
						if calls.Add(1); err != nil {
							t.Error(err)
						}
					}
				})
			}
			for i := range 200 {
				for range 64 {
					tokens <- struct{}{}
				}
				if err := r.Install(r.ctx, "p", [][]byte{two(), one()}[i%2]); err != nil {
					t.Error(err)
				}
			}
			close(tokens)
			wg.Wait()
			s := r.status("p")
			same(t, []any{s.Version, calls.Load(), s.Usage.Calls, s.Usage.Failures, s.Usage.Refusals}, "[201 12800 12800 map[] map[]]")
		})
	}
}

func TestChangesAtOnce(t *testing.T) {
	r := newRig(t)
	client := r.start("p", one())
	var wg sync.WaitGroup
	for _, step := range []func() error{
		func() error { return r.Install(r.ctx, "p", one()) },
		func() error { return r.Install(r.ctx, "p", one(), cordon.WithPooledInstances(2), hooks) },
		func() error { return r.Uninstall(r.ctx, "p") },
		func() error { return r.Configure(r.ctx, "p", []byte(`{"name": "x"}`)) },
		func() error { return r.do(client, "") },
		func() error { return r.do(client, "work") },
		func() error { _, _, err := town.AskBid(r.ctx, r.Server, town.Bid{}); r.List(); return err },
	} {
		wg.Go(func() {
			for range 100 {
				if err := step(); err != nil && !errors.Is(err, cordon.ErrServerUnknown) {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	check(t, r.Shutdown(r.ctx))
	same(t, len(r.List()), "0")
}

func TestUninstallDrains(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		client := r.start("p", one(), hooks)
		running, queued := r.begin(r.ctx, client, "wait"), r.begin(r.ctx, client, "queued")
		time.AfterFunc(time.Second, func() { close(r.release) })
		check(t, r.Uninstall(r.ctx, "p"))
		same(t, running()+queued(), "v1v1")
		r.logged("p>queued p>stop p:uninstalled")
	})
}

func TestUninstallInterruptsAtItsDeadline(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		client := r.start("p", one(), hooks)
		running, queued := r.begin(r.ctx, client, "wait"), r.begin(r.ctx, client, "queued")
		ctx, cancel := context.WithTimeout(r.ctx, time.Second)
		defer cancel()
		wantError(t, r.Uninstall(ctx, "p"), cordon.ErrCallCanceled)
		same(t, running()+" "+queued(), "call.closed call.closed")
	})
}

func TestPluginUninstallsItself(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		client := r.start("p", one(), hooks)
		r.act = func(context.Context) error { return r.Uninstall(r.ctx, "p") }
		check(t, r.do(client, "act"))
		synctest.Wait()
		r.logged("p>stop p:uninstalled")
	})
}

func TestShutdownDrains(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		a, b := r.start("a", one(), hooks), r.start("b", two())
		r.act = func(ctx context.Context) error {
			<-r.release
			_, err := b.Do(ctx, "nested")
			return err
		}
		running, queued := r.begin(r.ctx, a, "act"), r.begin(r.ctx, a, "queued")
		done := make(chan error)
		go func() { done <- r.Shutdown(r.ctx) }()
		synctest.Wait()
		wantError(t, r.do(b, ""), cordon.ErrCallClosed)
		wantError(t, r.Install(r.ctx, "c", small()), cordon.ErrCallClosed)
		_, err := town.PublishChat(r.ctx, r.Server, town.Chat{})
		wantError(t, err, cordon.ErrCallClosed)
		close(r.release)
		check(t, <-done)
		same(t, running()+queued(), "v1v1")
		same(t, r.log[:2], "[b>nested a>queued]")
		same(t, []int{len(r.log), len(r.List())}, "[5 0]")
	})
}

func TestShutdownKeepsItsDeadline(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		deaf, polite := r.start("deaf", one()), r.start("polite", one())
		r.start("idle", one(), hooks)
		r.act = func(context.Context) error { <-r.release; return nil }
		stuck, queued, waiting := r.begin(r.ctx, deaf, "act"), r.begin(r.ctx, deaf, ""), r.begin(r.ctx, polite, "wait")
		installing := make(chan error)
		go func() { installing <- r.Install(r.ctx, "late", one(), settings(`{"OnStart": "wait"}`)) }()
		synctest.Wait()

		start := time.Now()
		ctx, cancel := context.WithTimeout(r.ctx, time.Second)
		defer cancel()
		wantError(t, r.Shutdown(ctx), cordon.ErrCallCanceled)
		same(t, queued()+" "+waiting(), "call.closed call.closed")
		wantError(t, <-installing, cordon.ErrCallCanceled)
		same(t, time.Since(start), "1s")
		close(r.release)
		same(t, stuck(), "call.closed")
		check(t, r.Shutdown(r.ctx))
		for _, line := range r.log {
			if line == "idle>stop" {
				t.Error("a stop hook ran after the deadline")
			}
		}
	})
}
