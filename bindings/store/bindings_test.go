package store_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/store"
)

func TestDataBelongsToTheHostsName(t *testing.T) {
	r, ctx := newRig(t, store.Memory(), policy), t.Context()
	add := func(name string, want int64) {
		t.Helper()
		if n, err := try[int64](r.install(name, bank()), "Add", "n", 1); n != want || err != nil {
			t.Errorf("%s has %d, %v, want %d", name, n, err, want)
		}
	}
	add("ann", 1)
	add("Ann", 1)
	add("ann", 2)
	check(t, r.Uninstall(ctx, "ann"))
	add("ann", 3)
	check(t, r.data.Delete(ctx, "ann"))
	if all := must(r.data.Plugins(ctx)); !slices.Equal(all, []store.Usage{{Plugin: "Ann", Keys: 1, Bytes: 2}}) {
		t.Errorf("the plugins are %v", all)
	}
	add("ann", 1)

	// A package's own name counts for nothing, even if a plugin has it.
	unnamed := must(r.host.Load(ctx, bank(), policy))
	add(unnamed.Name(), 1)
	for _, args := range [][]any{{"Get", "n"}, {"Add", "n", 1}, {"Accounts"}} {
		_, err := must(unnamed.NewInstance(ctx)).Call(ctx, args[0].(string), args[1:]...)
		wantCode(t, err, cordon.ErrKernelError, "gave the plugin no name")
	}
}

func TestGrants(t *testing.T) {
	r := newRig(t, store.Memory(), cordon.NewPolicy().Grant(store.ReadCapability, cordon.HostStateRead))
	wantCode(t, r.Install(t.Context(), "p", bank()), cordon.ErrPolicyDenied, "store.write")
	wantCode(t, r.Install(t.Context(), "p", concurrentBank(), cordon.WithPolicy(policy)), cordon.ErrPolicyAsync, "AllowAsync")
	tooMuch := policy.Grant("store.*", cordon.AllEffects, cordon.GrantParams(store.Grant{MaxValue: 9 << 20}))
	wantCode(t, r.Install(t.Context(), "p", bank(), cordon.WithPolicy(tooMuch)), cordon.ErrPolicyGrant, "maxValue")
}

func TestLimitsCostNoInstance(t *testing.T) {
	small := store.Grant{MaxKey: 8, MaxValue: 100, MaxTransaction: 104, MaxOperations: 5, QuotaBytes: 150, QuotaKeys: 2}
	r := newRig(t, store.Memory(), policy.Grant("store.*", cordon.AllEffects, cordon.GrantParams(small)))
	p := r.install("p", bank())
	for _, c := range []struct {
		key  string
		size int
		want string
	}{
		{"too long!", 0, "maxKey"}, {"a", 101, "maxValue"}, {"a", 20 << 20, "maxValue"}, {"12345", 100, "maxTransaction"},
		{"a", 100, "<nil>"}, {"b", 49, "quotaBytes"}, {"b", 48, "<nil>"}, {"a", 0, "<nil>"}, {"c", 0, "quotaKeys"},
	} {
		if got, err := try[string](p, "Put", c.key, c.size, 0); !strings.Contains(got, c.want) || err != nil {
			t.Errorf("%d bytes in %s: got %s, %v, want %s", c.size, c.key, got, err, c.want)
		}
	}
	p = r.install("p", bank(), cordon.WithPolicy(policy.Grant("store.*", cordon.AllEffects, cordon.GrantParams(store.Grant{MaxOperations: 6}))))
	wantCode(t, do(p, "Move", "a", "b", ""), cordon.ErrKernelError, "maxOperations")
}

func TestKeysFromUnderAnotherGrantAreListed(t *testing.T) {
	r, d := newRig(t, store.Memory(), policy), store.Data{}
	for i := range 100 {
		d.Entries = append(d.Entries, store.Entry{Key: fmt.Sprintf("account/%02000d", i)})
	}
	check(t, r.data.Import(t.Context(), "p", d))
	if all, err := try[map[string]int64](r.install("p", bank()), "Accounts"); len(all) != 100 || err != nil {
		t.Errorf("got %d, %v", len(all), err)
	}
}

func TestAnUnfinishedTransactionLeavesNothing(t *testing.T) {
	r := newRig(t, durable(t), policy.WithFuel(10_000_000))
	p := r.install("p", bank())
	for then, code := range map[string]cordon.Code{"fail": cordon.ErrKernelError, "panic": cordon.ErrKernelPanic, "spin": cordon.ErrLimitFuel} {
		wantCode(t, do(p, "Move", "a", "b", then), code, "")
	}
	if all := must(r.data.List(t.Context(), "p", "")); len(all) > 0 {
		t.Errorf("it has %v", all)
	}
}

func TestASpinningTransactionHoldsNoLock(t *testing.T) {
	r := newRig(t, durable(t), policy.WithFuel(1e15).WithWallTime(time.Hour))
	p := r.install("p", bank(), cordon.WithPooledInstances(2), cordon.WithDetachedInstances(false), cordon.WithFuelRate(1e15))
	ctx, stop := context.WithCancel(t.Context())
	spun := make(chan error)
	go func() {
		_, err := p.Call(ctx, "Move", "a", "b", "spin")
		spun <- err
	}()
	for r.List()[0].Running == 0 {
		time.Sleep(time.Millisecond)
	}
	for range 20 {
		check(t, do(p, "Move", "a", "b", ""))
	}
	stop()
	wantCode(t, <-spun, cordon.ErrCallCanceled, "")
}

func TestWritesOutlastTheirCallers(t *testing.T) {
	for _, pkg := range [][]byte{bank(), concurrentBank()} {
		r := newRig(t, durable(t), policy.AllowAsync())
		p := r.install("p", pkg)
		check(t, do(p, "AddLater", "n"))
		await := func(key, want string) {
			for start := time.Now(); r.value("p", key) != want; time.Sleep(time.Millisecond) {
				if time.Since(start) > time.Minute {
					t.Fatalf("%s is %q, want %s", key, r.value("p", key), want)
				}
			}
		}
		ctx, cancel := context.WithCancel(t.Context())
		left := make(chan error, 1)
		go func() {
			_, err := p.Call(ctx, "AddWhenLeft", "n")
			left <- err
		}()
		await("waiting", "1")
		cancel()
		wantCode(t, <-left, cordon.ErrCallCanceled, "")
		await("n", "2")
	}
}

type sink struct{ events []string }

func (s *sink) Record(_ context.Context, e cordon.AuditEvent) error {
	if e.Kind == cordon.KindBindingCall {
		s.events = append(s.events, strings.TrimSpace(fmt.Sprint(e.Resource, " ", e.Outcome, " ", e.Fields["op"])))
	}
	return nil
}

func TestAuditAndCost(t *testing.T) {
	s := new(sink)
	p := newRig(t, store.Memory(), policy, cordon.WithAuditSink(s)).install("p", bank())
	fuel := func(export string, args ...any) int64 {
		var used cordon.Usage
		check(t, do(p, export, append(args, cordon.WithUsage(&used))...))
		return used.Fuel
	}
	smallPut, smallGet, largePut, largeGet := fuel("Put", "k", 1, 0), fuel("Get", "k"), fuel("Put", "k", 1<<20, 0), fuel("Get", "k")
	if largePut-smallPut < 1<<19 || largeGet-smallGet < 1<<19 {
		t.Errorf("writes cost %d and %d, and reads %d and %d", smallPut, largePut, smallGet, largeGet)
	}
	s.events = s.events[2:]
	fuel("Put", "k", 1<<20+1, 0)
	fuel("Swap", "new", "", "v")
	fuel("Accounts")
	want := []string{"store:k ok put", "store:k ok", "store:k denied", "store:new ok", "store:new ok put", "store:account/ ok"}
	if !slices.Equal(s.events, want) {
		t.Errorf("audited %q, want %q", s.events, want)
	}
}

// A faulty back end fails each update while it has an error.
type faulty struct {
	store.Backend
	mu  sync.Mutex
	err error
}

func (f *faulty) fail(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.err = err
}

func (f *faulty) Update(ctx context.Context, space string, decide func(store.Snapshot) (map[string][]byte, error)) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err != nil {
		return f.err
	}
	return f.Backend.Update(ctx, space, decide)
}

func TestPluginsLearnNoPaths(t *testing.T) {
	backend := &faulty{Backend: store.Memory()}
	p := newRig(t, backend, policy).install("p", bank())
	for want, cause := range map[string]error{"disk is full": store.ErrFull, "store failed": errors.New("other")} {
		backend.fail(fmt.Errorf("/secret/path: %w", cause))
		if got := must(try[string](p, "Put", "k", 0, 0)); !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("the plugin read %q", got)
		}
	}
}

func TestExportAndImport(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, ctx, soon := store.New(store.Memory()), t.Context(), time.Now().Add(time.Second).UTC()
		d := store.Data{
			Entries: []store.Entry{{Key: "a", Value: []byte{}, Expires: soon}, {Key: "\xff", Value: []byte{0}}},
			Alarms:  []store.Alarm{{Name: "a", Data: []byte("x"), Due: soon}},
		}
		want := func(d store.Data) {
			t.Helper()
			if got := must(s.Export(ctx, "p")); !reflect.DeepEqual(got, d) {
				t.Errorf("got %v, want %v", got, d)
			}
		}
		check(t, s.Import(ctx, "p", d))
		if err := s.Import(ctx, "p", store.Data{}); !errors.Is(err, store.ErrNotEmpty) {
			t.Errorf("a second import gave %v", err)
		}
		for _, bad := range [][]store.Entry{{{Key: ""}}, {{Key: "k"}, {Key: "k"}}} {
			if s.Replace(ctx, "p", store.Data{Entries: bad}) == nil {
				t.Errorf("%v was accepted", bad)
			}
		}
		want(d)
		time.Sleep(time.Second)
		want(store.Data{Entries: d.Entries[1:], Alarms: d.Alarms})
		check(t, s.Replace(ctx, "p", store.Data{Entries: d.Entries[1:]}))
		want(store.Data{Entries: d.Entries[1:]})
	})
}
