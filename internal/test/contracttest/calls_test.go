package contracttest

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/test/contracttest/zoo"
	"github.com/cordon/cordon/internal/test/contracttest/zoov2"
)

func TestManifestHasOnlyWhatIsUsed(t *testing.T) {
	m := must(newHost(t, nil).Inspect(t.Context(), must(keeperPackage())(t)))(t)
	var exports, bindings []string
	for _, e := range m.Exports {
		exports = append(exports, e.Name)
	}
	for _, b := range m.Bindings {
		bindings = append(bindings, strings.TrimPrefix(b.ID, "host.zoo.Host."))
	}
	for _, list := range [][2]string{
		{strings.Join(exports, " "), "Count Cycle Digest Feed Inspect Meet Pass Relay Several"},
		{strings.Join(bindings, " "), "Echo Fail Meet Pen.Animal.Feed Several"},
		{strings.Join(m.Capabilities, " "), "zoo.animal.feed zoo.echo zoo.meet"},
	} {
		if list[0] != list[1] {
			t.Errorf("got %s, want %s", list[0], list[1])
		}
	}
}

func TestSeveralResultsAndTheCallersContext(t *testing.T) {
	keeper := newKeeper(t, loadKeeper(t, &fakeHost{}))
	noon := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	text, n, times, err := keeper.Several(context.WithValue(t.Context(), callerKey{}, "Ada"), 20, []time.Time{noon})
	if text != "plugin for Ada" || n != 42 || !slices.Equal(times, []time.Time{noon, {}}) || err != nil {
		t.Errorf("got %q, %d, %v, %v", text, n, times, err)
	}
}

func TestEachInstanceHasItsOwnExtension(t *testing.T) {
	plugin := loadKeeper(t, &fakeHost{})
	a, b := newKeeper(t, plugin), newKeeper(t, plugin)
	var got []int
	for _, keeper := range []*zoo.KeeperClient{a, a, b, a} {
		got = append(got, must(keeper.Count(t.Context()))(t))
	}
	if want := []int{1, 2, 1, 3}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestErrors(t *testing.T) {
	keeper := newKeeper(t, loadKeeper(t, &fakeHost{}))
	for kind, want := range map[string]string{"none": "", "secret": "binding.failed", "panic": "binding.panic", "public": "zoo.closed"} {
		code, message, matches, zero, err := keeper.Inspect(t.Context(), kind)
		public := kind == "public"
		if err != nil || code != want || matches != public || zero != (want != "") ||
			strings.Contains(message, "hunter2") || public != (message == "come back tomorrow") {
			t.Errorf("%s: the plugin saw code %q, message %q, a match %v, zero results %v; error %v", kind, code, message, matches, zero, err)
		}
	}
	err := keeper.Pass(t.Context(), "public")
	want := cordon.PluginError{Code: "zoo.closed", Message: "wrapped: come back tomorrow"}
	if got, ok := errors.AsType[*cordon.PluginError](err); !errors.Is(err, cordon.ErrKernelError) || !ok || *got != want {
		t.Errorf("the caller got %v", err)
	}
	if err := keeper.Pass(t.Context(), "none"); err != nil {
		t.Errorf("after a returned error: %v", err)
	}
}

func TestSubServices(t *testing.T) {
	var events []string
	host := &fakeHost{}
	keeper := newKeeper(t, loadKeeper(t, host, cordon.WithAuditSink(cordon.AuditFunc(func(_ context.Context, e cordon.AuditEvent) error {
		if e.Kind == cordon.KindBindingCall && e.Resource != "" {
			events = append(events, e.Binding+" "+e.Resource)
		}
		return nil
	}))))
	ctx, since := context.WithValue(t.Context(), callerKey{}, "Ada"), time.Date(1999, 1, 1, 0, 0, 0, 0, time.UTC)
	if got, want := must(keeper.Feed(ctx, "north", since, []int{4, 2}))(t), "Ada north 1999 [4 2] map[hay:2]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if host.pens != 2 {
		t.Errorf("the host looked up the pen %d times, want once for each of 2 calls", host.pens)
	}
	if want := "host.zoo.Host.Pen.Animal.Feed pen:north"; !slices.Contains(events, want) {
		t.Errorf("the audit log has %q, and lacks %q", events, want)
	}
	if _, err := keeper.Feed(ctx, "missing", since, nil); !errors.Is(err, cordon.ErrKernelError) {
		t.Errorf("a nil sub-service gave %v, want an error that the plugin passes on", err)
	}
}

// No call of Meet returns before all have begun, so they overlap or the test runs into its deadline.
func TestAsyncCallsOverlap(t *testing.T) {
	host := &fakeHost{}
	host.meeting.Add(10)
	if got := must(newKeeper(t, loadKeeper(t, host)).Meet(t.Context(), 10))(t); got != 285 {
		t.Errorf("got %d, want 285", got)
	}
}

type laterHost struct{ got zoov2.Profile }

func (*laterHost) Count() int { return 0 }

func (h *laterHost) Promote(p zoov2.Profile) zoov2.Profile {
	h.got = p
	p.Name, p.Badges, p.At.Z = "Dr "+p.Name, []string{"new"}, 9
	return p
}

func TestUpgrades(t *testing.T) {
	old := must(compiler.Build(t.Context(), "testdata/old"))(t)

	t.Run("old package, later host", func(t *testing.T) {
		impl := &laterHost{}
		plugin := must(newHost(t, zoov2.HostBindings(impl)).Load(t.Context(), old, everything))(t)
		client := must(zoov2.NewPromoterClient(must(plugin.NewInstance(t.Context()))(t)))(t)
		scores := map[string]int{"go": 3}
		got := must(client.Promote(t.Context(), zoov2.Profile{
			Name: "Ada", Scores: scores, At: zoov2.Point{X: 1, Y: 5, Z: 7}, Joined: time.Unix(1, 0), Badges: []string{"old"},
		}))(t)
		want := zoov2.Profile{Name: "Ada", Scores: scores, At: zoov2.Point{X: 2, Y: 5}}
		if !reflect.DeepEqual(impl.got, want) {
			t.Errorf("the binding got %+v, want %+v", impl.got, want)
		}
		if want.Name = "Dr Ada"; !reflect.DeepEqual(got, want) {
			t.Errorf("the caller got %+v, want %+v", got, want)
		}
	})

	t.Run("later package, old host", func(t *testing.T) {
		later := must(compiler.Build(t.Context(), "testdata/new"))(t)
		if _, err := newHost(t, zoo.HostBindings(&fakeHost{})).Load(t.Context(), later, everything); !errors.Is(err, cordon.ErrLinkMismatch) {
			t.Errorf("got %v, want link.mismatch", err)
		}
	})

	t.Run("changes that break an old package", func(t *testing.T) {
		type fewer struct{ Name string }
		type wider struct {
			Name   string
			Scores map[string]int64
			At     zoo.Point
		}
		for want, change := range map[string]func(*cordon.Binding){
			"link.missing":        func(b *cordon.Binding) { b.ID += "Later" },
			"version mismatch":    func(b *cordon.Binding) { b.Version = "2.0" },
			"capability mismatch": func(b *cordon.Binding) { b.Capability += ".write" },
			"effects mismatch":    func(b *cordon.Binding) { b.Effects |= cordon.Time },
			"async mismatch":      func(b *cordon.Binding) { b.Async = true },
			"Scores":              func(b *cordon.Binding) { b.Func = func(p fewer) fewer { return p } },
			"int64":               func(b *cordon.Binding) { b.Func = func(p wider) wider { return p } },
			"an error":            func(b *cordon.Binding) { b.Func = func(p zoo.Profile) (zoo.Profile, error) { return p, nil } },
		} {
			bindings := zoov2.HostBindings(&laterHost{})
			change(&bindings[slices.IndexFunc(bindings, func(b cordon.Binding) bool { return b.ID == "host.zoo.Host.Promote" })])
			if _, err := newHost(t, bindings).Load(t.Context(), old, everything); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want a refusal that says %q", err, want)
			}
		}
	})

	t.Run("the contract's costs", func(t *testing.T) {
		plugin := must(newHost(t, zoo.HostBindings(&fakeHost{})).Load(t.Context(), old, everything))(t)
		var used cordon.Usage
		must(must(plugin.NewInstance(t.Context()))(t).Call(t.Context(), "Promote", zoo.Profile{}, cordon.WithUsage(&used)))(t)
		if used.Fuel < 5000 || used.HostCalls != 1 {
			t.Errorf("one call at a fixed cost of 5000 used %+v", used)
		}
	})

	t.Run("a client that asks for more", func(t *testing.T) {
		plugin := must(newHost(t, zoo.HostBindings(&fakeHost{})).Load(t.Context(), old, everything))(t)
		if _, err := zoo.NewKeeperClient(must(plugin.NewInstance(t.Context()))(t)); !errors.Is(err, cordon.ErrCallExport) {
			t.Errorf("got %v, want call.export", err)
		}
	})
}
