package contracttest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/test/contracttest/zoo"
)

type callerKey struct{}

// A fakeHost implements zoo.Host.
type fakeHost struct {
	echoed  zoo.All
	meeting sync.WaitGroup
	pens    int
}

func (h *fakeHost) Echo(v zoo.All) zoo.All {
	h.echoed = v
	return v
}

func (*fakeHost) Several(ctx context.Context, n int, prefix string, times ...time.Time) (string, int, []time.Time, error) {
	return fmt.Sprint(prefix, " for ", ctx.Value(callerKey{})), n * 2, append(times, time.Time{}), nil
}

func (*fakeHost) Fail(kind string) (time.Time, map[string]int, error) {
	switch kind {
	case "secret":
		return time.Time{}, nil, errors.New("the password is hunter2")
	case "public":
		return time.Time{}, nil, &cordon.PublicError{Code: "zoo.closed", Message: "come back tomorrow"}
	case "panic":
		panic("the password is hunter2")
	}
	return time.Unix(1, 0), map[string]int{}, nil
}

func (*fakeHost) Promote(p zoo.Profile) zoo.Profile { return p }

// Meet returns only once every expected call has arrived.
func (h *fakeHost) Meet(_ context.Context, n int) (int, error) {
	h.meeting.Done()
	h.meeting.Wait()
	return n * n, nil
}

func (*fakeHost) Unused() {}

func (h *fakeHost) Pen(ctx context.Context, name string, since time.Time) zoo.Pen {
	h.pens++
	if name == "missing" {
		return nil
	}
	return place(fmt.Sprint(ctx.Value(callerKey{}), " ", name, " ", since.Year()))
}

// A place is a pen or an animal, and remembers the way to it.
type place string

func (p place) Animal(ids ...int) zoo.Animal             { return place(fmt.Sprint(p, " ", ids)) }
func (p place) Close()                                   {}
func (p place) Feed(food map[string]int) (string, error) { return fmt.Sprint(p, " ", food), nil }

var everything = cordon.NewPolicy().Grant("zoo.*", cordon.AllEffects).AllowAsync().WithWallTime(time.Minute)

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

var keeperPackage = sync.OnceValues(func() ([]byte, error) { return compiler.Build(context.Background(), "plugin") })

func newHost(t *testing.T, bindings []cordon.Binding, opts ...cordon.HostOption) *cordon.Host {
	t.Helper()
	host := must(cordon.NewHost(append(opts, cordon.WithBindings(bindings...))...))(t)
	t.Cleanup(func() { host.Close() })
	return host
}

func loadKeeper(t *testing.T, impl zoo.Host, opts ...cordon.HostOption) *cordon.Plugin {
	t.Helper()
	return must(newHost(t, zoo.HostBindings(impl), opts...).Load(t.Context(), must(keeperPackage())(t), everything))(t)
}

func newKeeper(t *testing.T, plugin *cordon.Plugin) *zoo.KeeperClient {
	t.Helper()
	return must(zoo.NewKeeperClient(must(plugin.NewInstance(t.Context()))(t)))(t)
}
