package cordon_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cordon/cordon"
)

// A stalledWriter takes nothing until it is opened.
type stalledWriter struct {
	open chan struct{}
	text strings.Builder
}

func (w *stalledWriter) Write(p []byte) (int, error) {
	<-w.open
	return w.text.Write(p)
}

func withStalledConsole(t *testing.T, test func(t *testing.T, host *cordon.Host, w *stalledWriter)) {
	built("client")
	synctest.Test(t, func(t *testing.T) {
		w := &stalledWriter{open: make(chan struct{})}
		test(t, newHost(t, newStore().option(), cordon.WithConsole(w, w)), w)
	})
}

func TestStalledConsoleHoldsNothingPastItsLimit(t *testing.T) {
	withStalledConsole(t, func(t *testing.T, host *cordon.Host, w *stalledWriter) {
		plugin, err := host.Load(t.Context(), built("client"), grantAll.WithWallTime(time.Minute))
		check(t, err)
		start := time.Now()
		loud := inBackground(func() error { return failure(t, instantiate(t, plugin), "Print", "a", 5) })
		synctest.Wait()
		call(t, instantiate(t, plugin), "Print", "b", 2)
		equal(t, time.Since(start), time.Second)
		wantError(t, loud(), cordon.ErrLimitTime)
		equal(t, time.Since(start), time.Minute)
		check(t, host.Close())
		close(w.open)
		synctest.Wait()
		equal(t, w.text.String(), "abb")
	})
}

func TestCloseInterruptsAStalledPrint(t *testing.T) {
	withStalledConsole(t, func(t *testing.T, host *cordon.Host, w *stalledWriter) {
		plugin, err := host.Load(t.Context(), built("client"), grantAll)
		check(t, err)
		printing := inBackground(func() error { return failure(t, instantiate(t, plugin), "Print", "a", 1) })
		synctest.Wait()
		start := time.Now()
		check(t, host.Close())
		wantError(t, printing(), cordon.ErrCallClosed)
		equal(t, time.Since(start), 0)
		close(w.open)
	})
}

func TestStalledConsoleCostsAServedPluginNothing(t *testing.T) {
	withStalledConsole(t, func(t *testing.T, host *cordon.Host, w *stalledWriter) {
		server, err := cordon.NewServer(host, grantAll.WithWallTime(200*time.Millisecond))
		check(t, err)
		check(t, server.Install(t.Context(), "p", built("client")))
		_, err = server.Plugin("p").Call(t.Context(), "Print", strings.Repeat("x", 1<<18), 7)
		check(t, err)
		close(w.open)
		synctest.Wait()
		_, err = server.Plugin("p").Call(t.Context(), "Print", "again", 1)
		check(t, err)
		equal(t, strings.Count(w.text.String(), "x"), 5<<18)
		equal(t, strings.TrimLeft(w.text.String(), "x"), "\n[cordon: the console stalled, and 524288 bytes were dropped]\nagain")
		check(t, server.Shutdown(context.Background()))
	})
}

func TestSlowConsoleLosesNothing(t *testing.T) {
	withStalledConsole(t, func(t *testing.T, host *cordon.Host, w *stalledWriter) {
		plugin, err := host.Load(t.Context(), built("client"), grantAll)
		check(t, err)
		time.AfterFunc(5*time.Second, func() { close(w.open) })
		call(t, instantiate(t, plugin), "Print", strings.Repeat("x", 1<<18), 7)
		equal(t, w.text.Len(), 7<<18)
	})
}
