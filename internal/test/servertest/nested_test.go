package servertest

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/test/servertest/town"
)

// The new version's start hook publishes an event on which the old one fails.
func TestNoticeCausedByAnInstall(t *testing.T) {
	var r *rig
	evict := cordon.WithObserver(cordon.Observer{Notice: func(n cordon.Notice) {
		if n.Kind == cordon.NoticeQuarantined {
			ctx, cancel := context.WithTimeout(r.ctx, time.Hour)
			defer cancel()
			if err := r.Uninstall(ctx, n.Status.Name); err != nil {
				t.Error(err)
			}
		}
	}})
	bubble(t, func(t *testing.T, rig *rig) {
		r = rig
		r.start("p", two(), cordon.WithQuarantine(1, time.Hour, time.Hour), cordon.WithPooledInstances(2))
		r.act = func(ctx context.Context) error {
			_, err := town.PublishChat(ctx, r.Server, town.Chat{Orders: map[int]string{2: "panic"}})
			return err
		}
		check(t, r.Install(r.ctx, "p", one(), settings(`{"OnStart": "act"}`)))
		r.logged("p:state-lost:kernel.panic p:quarantined:kernel.panic p:uninstalled p:replaced")
	}, evict)
}

func TestShutdownDrainsADetachedCall(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		client, other := r.start("p", one(), cordon.WithDetachedInstances(true)), r.start("q", two())
		r.act = func(ctx context.Context) error {
			<-r.release
			_, err := other.Do(ctx, "reached")
			return err
		}
		ctx, cancel := context.WithCancel(r.ctx)
		result := r.begin(ctx, client, "act")
		cancel()
		same(t, result(), "call.canceled")
		done := make(chan error)
		go func() { done <- r.Shutdown(r.ctx) }()
		synctest.Wait()
		early := r.take()
		close(r.release)
		check(t, <-done)
		same(t, early, "")
		same(t, r.take()[:len("q>reached")], "q>reached")
	})
}

func TestRetryAfterIsAboutThePluginThatWasCalled(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		client, other := r.start("p", one()), r.start("q", two(), cordon.WithQuarantine(1, time.Hour, time.Hour))
		wantError(t, r.do(other, "panic"), cordon.ErrKernelPanic)
		r.act = func(context.Context) error { return r.do(other, "") }
		err := r.do(client, "act")
		wantError(t, err, cordon.ErrKernelError, "server.quarantined")
		same(t, cordon.RetryAfter(err), "0s")
	})
}
