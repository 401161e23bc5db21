package servertest

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/test/servertest/guild"
)

// narrowing starts to replace the bank's pool with one instance, and lets that run until it waits for the pool's calls.
func (r *rig) narrowing() (result func() error) {
	done := make(chan error, 1)
	go func() { done <- r.Install(r.ctx, "bank", bank(), cordon.WithSingleInstance()) }()
	synctest.Wait()
	return func() error { return <-done }
}

// The shop waits for one instance of the bank, and the other for the shop. Only the upgrade makes that a cycle.
// The stall merely waits behind it.
func TestAnUpgradeClosesNoCycle(t *testing.T) {
	guildBubble(t, func(t *testing.T, r *rig) {
		r.add("bank", bank, provides, cordon.WithPooledInstances(2))
		r.add("shop", shop, cordon.WithScopes("one"))
		r.add("stall", shop)
		asked := make(chan struct{})
		r.act = func(ctx context.Context) error {
			<-asked
			d, err := guild.PublishPaid(ctx, r.Server, guild.Paid{}, cordon.InScope("one"))
			r.record(fmt.Sprint(d.Handled, d.Failures))
			return err
		}
		start := time.Now()
		busy, publishing := r.saying("bank", "Act", "wait"), r.saying("bank", "Act", "act")
		asking, behind := r.saying("shop", "Ask", "caller", 1), r.saying("stall", "Ask", "caller", 1)
		close(asked)
		synctest.Wait()
		upgraded := r.narrowing()
		close(r.release)
		same(t, []any{busy(), publishing(), asking(), behind(), upgraded(), time.Since(start)}, "[noted noted "+notCalled("call.reentrant")+" stall <nil> 0s]")
		r.logged("1 [] bank:replaced")
	}, bank, shop)
}

// The shop's call has its instance of the bank, so no upgrade keeps it from ending.
func TestACallThatRunsIsNoPartOfACycle(t *testing.T) {
	guildBubble(t, func(t *testing.T, r *rig) {
		r.add("bank", bank, provides, cordon.WithPooledInstances(2))
		r.add("shop", shop)
		paused := make(chan struct{})
		r.act = func(ctx context.Context) error {
			<-paused
			calls, err := r.Plugin("shop").Call(ctx, "Calls")
			r.record(fmt.Sprint(calls, err))
			return nil
		}
		calling, asking := r.saying("bank", "Act", "act"), r.saying("shop", "Ask", "wait", 1)
		upgraded := r.narrowing()
		close(paused)
		synctest.Wait()
		close(r.release)
		same(t, []any{calling(), asking(), upgraded()}, "[noted noted <nil>]")
		r.logged("[1] <nil> bank:replaced")
	}, bank, shop)
}

func TestAnUpgradeTakesNoneOfTheQueuesWait(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		client := r.start("p", one(), cordon.WithQueue(2, time.Second))
		r.act = func(context.Context) error {
			time.Sleep(200 * time.Millisecond)
			return nil
		}
		running := r.begin(r.ctx, client, "wait")
		installed := r.installing(r.ctx, keeper())
		first, second := r.begin(r.ctx, client, "act"), r.begin(r.ctx, client, "")
		time.Sleep(900 * time.Millisecond)
		close(r.release)
		same(t, running()+first()+second()+installed(), "v1v3v3")
	})
}
