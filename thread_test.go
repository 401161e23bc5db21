package cordon_test

import (
	"runtime"
	"testing"

	"github.com/cordon/cordon"
)

func TestBindingMayLockItsThread(t *testing.T) {
	s := newStore()
	s.size.Func = func(key string) int {
		runtime.LockOSThread()
		return len(key)
	}
	in := start(t, "client", grantAll, s.option())
	for range 3 {
		check(t, inBackground(func() error {
			sum, err := in.Call(t.Context(), "Beside", 5)
			if err == nil && sum[0] != 45 {
				t.Errorf("the sum is %d", sum[0])
			}
			return err
		})())
	}
}

func TestGoexitBesideACallIsTheBindingsFault(t *testing.T) {
	s := newStore()
	s.size.Func = func(string) int { runtime.Goexit(); return 0 }
	wantError(t, failure(t, start(t, "client", grantAll, s.option(), cordon.WithBackend(cordon.BackendWazero)), "Beside", 1), cordon.ErrBindingPanic, "Goexit")
	// Where bindings run on the caller's goroutine, that is the one which ends.
	in, ended := start(t, "client", grantAll, s.option()), make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = in.Call(t.Context(), "Beside", 1)
	}()
	<-ended
	wantError(t, in.Err(), cordon.ErrBindingPanic, "Goexit")

	fetch := cordon.Binding{
		ID: "host.api.Remote.Fetch", Capability: "remote.fetch", Effects: cordon.Network, Audit: cordon.AuditCalls, Async: true,
		Func: func(int) (int, error) { runtime.Goexit(); return 0, nil },
	}
	wantError(t, failure(t, start(t, "async", grantAll, cordon.WithBindings(fetch)), "One", 1), cordon.ErrBindingPanic, "Goexit")
}
