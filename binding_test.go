package cordon_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/testdata/api"
)

func TestRegistryRefuses(t *testing.T) {
	type hidden struct{ Visible int }
	type order struct {
		Lines []struct{ OnDone func() }
	}
	type binding = cordon.Binding
	for want, change := range map[string]func(*binding){
		"its ID must be":               func(b *binding) { b.ID = "two words" },
		"semantic version":             func(b *binding) { b.Version = "latest" },
		"not a dotted name":            func(b *binding) { b.Capability = "a.*" },
		"Cost is negative":             func(b *binding) { b.Cost.PerByteIn = -1 },
		"declared constants":           func(b *binding) { b.Effects = 1 << 30 },
		"but no Capability":            func(b *binding) { b.Capability = "" },
		"but no Audit":                 func(b *binding) { b.Audit = cordon.AuditNone },
		"cannot be Pure":               func(b *binding) { b.Safety = cordon.Pure },
		"cannot be ReadOnly":           func(b *binding) { b.Effects, b.Safety = cordon.FileWrite, cordon.ReadOnly },
		"declare what it does":         func(b *binding) { b.Effects, b.Safety = cordon.CPU, cordon.SideEffecting },
		`WithDangerous("test.f")`:      func(b *binding) { b.Safety = cordon.Dangerous },
		"no event would record":        func(b *binding) { b.Audit, b.Resource = cordon.AuditSummary, "x:{0}" },
		"numbered from 0":              func(b *binding) { b.Resource = "x:{1}" },
		"without its partner":          func(b *binding) { b.Resource = "x:{0" },
		"has no exported field Name":   func(b *binding) { b.Resource = "x:{0.Name}" },
		"name a string":                func(b *binding) { b.Resource, b.Func = "x:{0}", func([]int) {} },
		"must be a func(P) error":      func(b *binding) { b.Validate = func() {} },
		"no grant to validate":         func(b *binding) { b.Effects, b.Capability, b.Validate = 0, "", func(int) error { return nil } },
		"and is <nil>":                 func(b *binding) { b.Func = nil },
		"and is func()":                func(b *binding) { b.Func = (func())(nil) },
		"must be structs":              func(b *binding) { b.Func = cordon.Direct(func(int) int { return 0 }) },
		"type string, which allocates": func(b *binding) { b.Func = func() string { return "" } },
		"api.Point, which allocates":   func(b *binding) { b.Func = func() (p api.Point) { return } },
		"[]int, which allocates":       func(b *binding) { b.Func = func() []int { return nil } },
		"map[int]int, which allocates": func(b *binding) { b.Func = func() map[int]int { return nil } },
		"parameter 1.Lines[].OnDone":   func(b *binding) { b.Func = func(context.Context, *order) {} },
		"a channel cannot cross":       func(b *binding) { b.Func = func(map[int]chan int) {} },
		"result 1 has type error":      func(b *binding) { b.Func = func() (_ error, _ int) { return } }, //nolint:staticcheck // the mistake under test
		"parameter 2 has type context": func(b *binding) { b.Func = func(int, context.Context) {} },
		"a host pointer cannot cross":  func(b *binding) { b.Func = func(unsafe.Pointer) {} },
		"a host object":                func(b *binding) { b.Func = func(*os.File) {} },
		"whose keys hold pointers":     func(b *binding) { b.Func = func(map[*int]int) {} },
		"whose fields would be lost":   func(b *binding) { b.Func = func(struct{ hidden }) {} },
	} {
		t.Run(want, func(t *testing.T) {
			b := binding{ID: "test.f", Capability: "test", Effects: cordon.HostStateRead, Audit: cordon.AuditCalls, Func: func(string) {}}
			newHost(t, cordon.WithBindings(b))
			change(&b)
			_, err := cordon.NewHost(cordon.WithBindings(b))
			wantError(t, err, cordon.ErrBindingInvalid, want)
		})
	}
}

func TestRegistryReportsEveryFault(t *testing.T) {
	b := cordon.Binding{ID: "test.f", Func: func() {}}
	_, err := cordon.NewHost(cordon.WithBindings(b, cordon.Binding{ID: "test.g"}), cordon.WithBindings(b))
	wantError(t, err, cordon.ErrBindingInvalid, `"test.g"`, `"test.f" is registered twice`)
	list, _ := errors.AsType[cordon.ErrorList](err)
	equal(t, len(list), 2)
}

func TestConsentAdmitsADangerousBinding(t *testing.T) {
	s := newStore()
	s.put.Safety = cordon.Dangerous
	call(t, start(t, "client", grantAll, s.option(), cordon.WithDangerous(s.put.ID)), "Put", "k", "v")
}

func TestSignature(t *testing.T) {
	params, results := cordon.Binding{Func: func(context.Context, string, ...int) (bool, error) { return false, nil }}.Signature()
	equal(t, fmt.Sprint(params, results), "[string []int] [bool error]")
}

func TestLinkMismatch(t *testing.T) {
	pkg := assembled(t, `
		package wire "cordon/wire"
		type wire.Error struct{ Failed bool; Code string; Message string }
		type Query struct{ City string; Days [2]int }
		extern test.f func([]Query) (int, wire.Error), version 2.3, capability test, effects Network
		func F(q []Query) {
			_, _ = extern test.f q
		}
		export F = F`)
	type query struct {
		City string
		Days [2]int
	}
	type binding = cordon.Binding
	loadWith := func(change func(*binding)) error {
		b := binding{ID: "test.f", Version: "2.3.1", Capability: "test", Effects: cordon.Network, Audit: cordon.AuditCalls}
		b.Func = func([]query) (int, error) { return 0, nil }
		change(&b)
		_, err := newHost(t, cordon.WithBindings(b)).Load(t.Context(), pkg, grantAll)
		return err
	}
	for _, version := range []string{"2.3", "v2.3.9", "2.10.0-rc.1"} {
		check(t, loadWith(func(b *binding) { b.Version = version }))
	}
	wantError(t, loadWith(func(b *binding) { b.ID = "test.g" }), cordon.ErrLinkMissing, "test.f", "WithBindings")
	for want, change := range map[string]func(*binding){
		"version mismatch: the plugin needs 2.3 or a later 2.x, and the host has 2.2.9": func(b *binding) { b.Version = "2.2.9" },
		"the host has 3.3":     func(b *binding) { b.Version = "3.3" },
		"capability mismatch":  func(b *binding) { b.Capability = "other" },
		"effects mismatch":     func(b *binding) { b.Effects |= cordon.Time },
		"async mismatch":       func(b *binding) { b.Async = true },
		"number of parameters": func(b *binding) { b.Func = func() (int, error) { return 0, nil } },
		"number of results":    func(b *binding) { b.Func = func([]query) error { return nil } },
		"none in the host":     func(b *binding) { b.Func = func([]query) int { return 0 } },
		"signature mismatch: result 1 is int in the plugin and int64 in the host": func(b *binding) {
			b.Func = func([]query) (int64, error) { return 0, nil }
		},
		"parameter 1[].Days is a field that the host's": func(b *binding) {
			b.Func = func([]struct{ City string }) (int, error) { return 0, nil }
		},
		"parameter 1[].Days is [2]int in the plugin and [3]int in the host": func(b *binding) {
			b.Func = func([]struct {
				City string
				Days [3]int
			}) (int, error) {
				return 0, nil
			}
		},
	} {
		wantError(t, loadWith(change), cordon.ErrLinkMismatch, want)
	}
}

func TestOldPluginOnUpgradedHost(t *testing.T) {
	type monster struct {
		Tags   map[string]bool
		Health int
		Level  int8
		Name   string
	}
	var got monster
	heal := cordon.Binding{
		ID: "game.heal", Version: "1.4.0", Capability: "world.write", Effects: cordon.HostStateWrite | cordon.Allocates, Audit: cordon.AuditCalls,
		Func: func(m monster) monster {
			got = m
			return monster{Name: m.Name, Health: m.Health + 10, Level: 9, Tags: map[string]bool{"healed": true}}
		},
	}
	added := cordon.Binding{ID: "game.kill", Capability: "world.kill", Effects: cordon.HostStateWrite, Audit: cordon.AuditCalls, Func: func(int) {}}
	policy := cordon.NewPolicy().Grant("world.write", cordon.HostStateWrite)
	var result monster
	call(t, start(t, "upgrade", policy, cordon.WithBindings(added, heal)), "Tend", monster{Name: "orc", Health: 5, Level: 3}, cordon.WithResults(&result))
	if !reflect.DeepEqual(got, monster{Name: "orc", Health: 5}) || !reflect.DeepEqual(result, monster{Name: "orc!", Health: 15}) {
		t.Errorf("the binding got %+v, and the caller %+v", got, result)
	}
}

var errSecret = errors.New("postgres at db.internal refused user admin")

func TestSecretsStayInTheHost(t *testing.T) {
	s := newStore()
	s.get.Func = func(key string) (string, error) {
		switch key {
		case "panic":
			panic(errSecret)
		case "public":
			return "", cordon.Public(os.ErrNotExist)
		case "coded":
			return "", fmt.Errorf("in shard 7: %w", &cordon.PublicError{Code: "busy", Message: "try later", Cause: errSecret})
		case "nil":
			return "", (*cordon.PublicError)(nil)
		}
		return "half a secret", errSecret
	}
	var sink recorder
	in := start(t, "client", grantAll, s.option(), cordon.WithAuditSink(&sink))
	for key, want := range map[string][]any{
		"error":  {"", "binding.failed", "the host call failed"},
		"panic":  {"", "binding.panic", "the host call failed"},
		"nil":    {"", "binding.panic", "the host call failed"}, // its own methods panic
		"public": {"", "binding.failed", "file does not exist"},
		"coded":  {"", "busy", "try later"},
	} {
		if got := call(t, in, "Peek", key); !slices.Equal(got, want) {
			t.Errorf("%s: the plugin saw %q, want %q", key, got, want)
		}
		e := sink.take(t, cordon.KindBindingCall, cordon.KindRunSummary)[0]
		if e.Outcome != cordon.OutcomeFailed || key != "public" && key != "nil" && !strings.Contains(e.Message, errSecret.Error()) {
			t.Errorf("%s: the audit log has %+v", key, e)
		}
	}
	for _, export := range []string{"Get", "Reword"} {
		for _, key := range []string{"error", "panic", "coded"} {
			err := failure(t, in, export, key)
			wantError(t, err, cordon.ErrKernelError, errSecret.Error())
			if !errors.Is(err, errSecret) {
				t.Errorf("%s(%s): %v does not wrap the binding's error", export, key, err)
			}
		}
	}
	returned, _ := errors.AsType[*cordon.PluginError](failure(t, in, "Get", "coded"))
	equal(t, *returned, cordon.PluginError{Code: "busy", Message: "try later"})
	check(t, in.Err())
}

func TestPanicOfABindingWithNoErrorEndsTheRun(t *testing.T) {
	s := newStore()
	s.size.Func = func(string) int { panic("boom") }
	in := start(t, "client", grantAll, s.option())
	err := failure(t, in, "Stubborn")
	wantError(t, err, cordon.ErrBindingPanic, "host.api.Store.Size", "boom")
	if p, _ := errors.AsType[*cordon.PanicError](err); p == nil || p.Value != "boom" || !strings.Contains(string(p.Stack), "binding_test.go") {
		t.Errorf("the cause is %+v", p)
	}
	wantError(t, in.Err(), cordon.ErrBindingPanic)
}

func TestGoexitInABindingFinishesTheInstance(t *testing.T) {
	s := newStore()
	s.size.Func = func(string) int { runtime.Goexit(); return 0 }
	in := start(t, "client", grantAll, s.option())
	done := make(chan bool)
	go func() {
		defer close(done)
		_ = failure(t, in, "Sizes", "k", 1)
	}()
	<-done
	wantError(t, failure(t, in, "Get", "k"), cordon.ErrCallFinished)
}

func TestBindingContext(t *testing.T) {
	type key struct{}
	type limits struct{ Prefix string }
	var seen context.Context
	var runID string
	s := newStore()
	s.put.Validate = func(limits) error { return nil }
	s.put.Func = func(ctx context.Context, _, _ string) error {
		seen = ctx
		child, cancel := context.WithCancel(ctx)
		defer cancel()
		c := cordon.HostCallFrom(child)
		runID = c.RunID()
		deadline, _ := ctx.Deadline()
		if left := time.Until(deadline); left > time.Hour || left < 50*time.Minute {
			t.Errorf("%v is left of an hour", left)
		}
		if ctx.Err() != nil || ctx.Value(key{}) != "caller's" || c.Plugin().Name() != "tenant-7" || c.Params() != (limits{"a/"}) {
			t.Errorf("got %v, %v, %v and %v", ctx.Err(), ctx.Value(key{}), c.Plugin().Name(), c.Params())
		}
		return nil
	}
	var sink recorder
	policy := grantAll.WithWallTime(time.Hour).Grant("store.write", cordon.HostStateWrite, cordon.GrantParams(limits{"a/"}))
	plugin, err := newHost(t, s.option(), cordon.WithAuditSink(&sink)).Load(t.Context(), built("client"), policy, cordon.WithName("tenant-7"))
	check(t, err)
	_, err = instantiate(t, plugin).Call(context.WithValue(t.Context(), key{}, "caller's"), "Put", "k", "v")
	check(t, err)
	equal(t, sink.take(t, cordon.KindBindingCall, cordon.KindRunSummary)[0].RunID, runID)
	equal(t, seen.Err(), context.Canceled)
}

func TestBindingWorksOutsideAPlugin(t *testing.T) {
	c := cordon.HostCallFrom(t.Context())
	check(t, errors.Join(c.ChargeFuel(1), c.ChargeOutput(1), c.Audit(cordon.AuditEvent{})))
	if c.RunID() != "" || c.Plugin() != nil || c.Params() != nil {
		t.Error("a nil HostCall has values")
	}
}

func TestDeadlineReachesABlockedBinding(t *testing.T) {
	s := newStore()
	s.get.Func = func(ctx context.Context, _ string) (string, error) {
		<-ctx.Done()
		return "", ctx.Err()
	}
	s.size.Func = func(string) int {
		time.Sleep(5 * time.Millisecond)
		return 0
	}
	plugin := load(t, built("client"), grantAll, s.option())
	short := cordon.WithBudget(cordon.Budget{WallTime: 20 * time.Millisecond})
	wantError(t, failure(t, instantiate(t, plugin), "Peek", "k", short), cordon.ErrLimitTime)
	wantError(t, failure(t, instantiate(t, plugin), "Sizes", "k", 200, short), cordon.ErrLimitTime)
}

func TestCost(t *testing.T) {
	used := func(cost cordon.Cost, extra int64) (int64, error) {
		s := newStore()
		s.get.Cost = cost
		s.get.Func = func(ctx context.Context, _ string) (string, error) {
			err := cordon.HostCallFrom(ctx).ChargeFuel(extra)
			equal(t, errors.Is(err, cordon.ErrLimitFuel), extra > 1e9)
			return "1234567", nil
		}
		var u cordon.Usage
		err := failure(t, start(t, "client", grantAll, s.option()), "Get", "key", cordon.WithUsage(&u))
		return u.Fuel, err
	}
	base, err := used(cordon.Cost{}, 0)
	check(t, err)
	const header = int64(unsafe.Sizeof(""))
	fuel, err := used(cordon.Cost{Fixed: 2, PerByteIn: 10, PerByteOut: 1000}, 500_000)
	check(t, err)
	equal(t, fuel-base, 2+10*(header+3)+1000*(header+7)+500_000)

	for _, cost := range []cordon.Cost{{Fixed: math.MaxInt64}, {PerByteIn: math.MaxInt64 / 2}, {PerByteOut: math.MaxInt64 / 2}} {
		_, err = used(cost, 0)
		wantError(t, err, cordon.ErrLimitFuel)
	}
	_, err = used(cordon.Cost{}, math.MaxInt64)
	wantError(t, err, cordon.ErrLimitFuel)
}

func TestMaxCallsIsForEachRun(t *testing.T) {
	s := newStore()
	s.size.Cost.MaxCalls = 3
	in := start(t, "client", grantAll, s.option())
	call(t, in, "Sizes", "k", 3)
	call(t, in, "Sizes", "k", 3)
	wantError(t, failure(t, in, "Sizes", "k", 4), cordon.ErrLimitHostCalls, "Size allows 3 calls")
}

func TestConsole(t *testing.T) {
	var stdout, stderr strings.Builder
	in := start(t, "client", grantAll.WithMaxOutput(10), newStore().option(), cordon.WithConsole(&stdout, &stderr))
	var u cordon.Usage
	call(t, in, "Print", "ab", 5, cordon.WithUsage(&u))
	equal(t, u.Output, 10)
	wantError(t, failure(t, in, "Print", "xyz", 4), cordon.ErrLimitOutput, "10B", "WithMaxOutput")
	equal(t, stderr.String(), "abababababxyzxyzxyz")
	equal(t, stdout.String(), "")

	_, err := newHost(t, newStore().option()).Load(t.Context(), built("client"), cordon.NewPolicy().Grant("store.*", cordon.AllEffects))
	wantError(t, err, cordon.ErrPolicyDenied, `Grant("console.write", cordon.HostStateWrite)`)
}

func TestLogOutputSharesTheLimit(t *testing.T) {
	s := newStore()
	s.put.Func = func(ctx context.Context, _, line string) error {
		_ = cordon.HostCallFrom(ctx).ChargeOutput(int64(len(line)))
		return nil
	}
	in := start(t, "client", grantAll.WithMaxOutput(4), s.option())
	call(t, in, "Put", "", "1234")
	wantError(t, failure(t, in, "Put", "", "12345"), cordon.ErrLimitOutput)
}

func TestOnePluginsPublicErrorIsNotAnothers(t *testing.T) {
	s := newStore()
	s.put.Func = func(_, _ string) error { return cordon.Public(errors.New("for the inner plugin")) }
	inner := start(t, "client", grantAll, s.option())
	s.get.Func = func(string) (string, error) { return "", failure(t, inner, "Put", "k", "v") }
	equal[any](t, call(t, start(t, "client", grantAll, s.option()), "Peek", "k")[2], "the host call failed")
}

// Short strings share blocks of the host's memory, which must never be used again.
func TestBindingMayKeepItsStrings(t *testing.T) {
	var kept, want []string
	s := newStore()
	s.size.Func = func(key string) int {
		kept = append(kept, key)
		return 0
	}
	in := start(t, "client", grantAll, s.option())
	for i := range 200 {
		key := strings.Repeat(string(rune('a'+i%26)), i%40)
		call(t, in, "Sizes", key, 2)
		want = append(want, key, key)
	}
	check(t, in.Close())
	equal(t, strings.Join(kept, ","), strings.Join(want, ","))
}
