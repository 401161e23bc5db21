package cordon_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/cordon/cordon"
)

// oneExtern needs the capability a.b.c, with two effects that must be granted.
const oneExtern = `
	extern test.f func(), capability a.b.c, effects Cpu|Allocates|Time|Network
	func F() {
		extern test.f
	}
	export F = F`

func oneBinding() cordon.Binding {
	effects := cordon.CPU | cordon.Allocates | cordon.Time | cordon.Network
	return cordon.Binding{ID: "test.f", Capability: "a.b.c", Effects: effects, Audit: cordon.AuditCalls, Func: func() {}}
}

func TestGrants(t *testing.T) {
	host, pkg := newHost(t, cordon.WithBindings(oneBinding())), assembled(t, oneExtern)
	const both = cordon.Time | cordon.Network
	var none cordon.Policy
	for _, policy := range []cordon.Policy{
		none.Grant("a.b.c", both), none.Grant("a.b.*", both), none.Grant("a.*", both), none.Grant("*", both),
		none.Grant("*", 0).Grant("a.b.*", both).Grant("a.*", 0),
		none.Grant("a.b.c", 0).Grant("a.b.c", both),
	} {
		_, err := host.Load(t.Context(), pkg, policy)
		check(t, err)
	}
	for _, test := range []struct {
		policy cordon.Policy
		want   string
	}{
		{none, `add Grant("a.b.c", cordon.Time|cordon.Network)`},
		{none.Grant("a.b", both), "does not grant"},
		{none.Grant("a.b.c.*", both), "does not grant"},
		{none.Grant("a.b.cd", both), "does not grant"},
		{none.Grant("a.b.c", cordon.Time), "has the effect Network"},
		{none.Grant("a.b.c", cordon.Time).Grant("*", both), "has the effect Network"},
		{none.Grant("a.b.*", cordon.Time).Grant("a.*", both), `use Grant("a.b.*", cordon.Time|cordon.Network)`},
	} {
		_, err := host.Load(t.Context(), pkg, test.policy)
		wantError(t, err, cordon.ErrPolicyDenied, test.want)
	}
}

func TestPolicyIsImmutable(t *testing.T) {
	params := map[string]int{"n": 1}
	base := cordon.NewPolicy().Grant("a", 0, cordon.GrantParams(params)).Grant("c", 0).Grant("e", 0)
	hash := base.Hash()
	params["n"] = 2
	for _, changed := range []cordon.Policy{base.Grant("b", 0), base.Grant("c", cordon.Time), base.WithFuel(1), base.AllowAsync()} {
		if changed.Hash() == hash {
			t.Error("a changed policy has the same hash")
		}
	}
	equal(t, base.Hash(), hash)
	reordered := cordon.NewPolicy().Grant("e", 0).Grant("c", 0).Grant("a", 0, cordon.GrantParams(json.RawMessage(` {"n": 1}`)))
	equal(t, reordered.Hash(), hash)
}

func TestInvalidPolicy(t *testing.T) {
	var p cordon.Policy
	for want, policy := range map[string]cordon.Policy{
		`"a*" is not a capability`:    p.Grant("a*", 0),
		`"a.*.b" is not a capability`: p.Grant("a.*.b", 0),
		`"" is not a capability`:      p.Grant("", 0),
		"fuel is negative":            p.WithFuel(-1),
		"unknown effect":              p.Grant("a", 1<<30),
		"are not JSON":                p.Grant("a", 0, cordon.GrantParams(func() {})),
		"negative number of calls":    p.Grant("a", 0, cordon.GrantQuota(-1)),
	} {
		_, err := newHost(t).Load(t.Context(), assembled(t, oneExtern), policy)
		wantError(t, err, cordon.ErrPolicyInvalid, want)
	}
}

func TestGreatestLimitsDoNotOverflow(t *testing.T) {
	const most = math.MaxInt64
	policy := grantAll.WithFuel(most).WithWallTime(most).WithMaxHostCalls(most).WithMaxAllocated(most).WithMaxOutput(most).
		WithMaxResultSize(most).WithMaxArgumentSize(most).WithMemory(most).WithMaxCallDepth(most).WithMaxGoroutines(most)
	s := newStore()
	s.get.Func = func(ctx context.Context, key string) (string, error) { return key, ctx.Err() }
	in := start(t, "client", policy, s.option())
	equal[any](t, call(t, in, "Get", "k")[0], "k")
	call(t, in, "Print", "text", 2)
}

func TestGrantValidator(t *testing.T) {
	type params struct {
		Cities []string `json:"cities"`
	}
	errEmpty := errors.New("name a city")
	loadWith := func(validate any, opts ...cordon.GrantOption) error {
		b := oneBinding()
		b.Validate = validate
		_, err := newHost(t, cordon.WithBindings(b)).Load(t.Context(), assembled(t, oneExtern), cordon.NewPolicy().Grant("a.*", cordon.AllEffects, opts...))
		return err
	}
	validate := func(p params) error {
		if len(p.Cities) == 0 {
			return errEmpty
		}
		return nil
	}
	good := cordon.GrantParams(params{[]string{"Vienna"}})
	check(t, loadWith(validate, good))
	wantError(t, loadWith(validate), cordon.ErrPolicyGrant, "name a city")
	equal(t, errors.Is(loadWith(validate), errEmpty), true)
	wantError(t, loadWith(validate, cordon.GrantParams(map[string]int{"towns": 1})), cordon.ErrPolicyGrant, `"towns"`)
	wantError(t, loadWith(validate, cordon.GrantParams(map[string]int{"cities": 1})), cordon.ErrPolicyGrant, "cities")
	wantError(t, loadWith(nil, good), cordon.ErrPolicyGrant, "takes no parameters")
	wantError(t, loadWith(func(params) error { panic("boom") }), cordon.ErrPolicyGrant, "boom")
}

func TestGrantExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, pkg := newHost(t, cordon.WithBindings(oneBinding())), assembled(t, oneExtern)
		policy := cordon.NewPolicy().Grant("a.b.c", cordon.AllEffects, cordon.GrantUntil(time.Now().Add(time.Hour)))
		plugin, err := host.Load(t.Context(), pkg, policy)
		check(t, err)
		in := instantiate(t, plugin)
		time.Sleep(time.Hour - time.Second)
		call(t, in, "F")
		time.Sleep(time.Second)
		wantError(t, failure(t, in, "F"), cordon.ErrPolicyExpired, "a.b.c")
		_, err = host.Load(t.Context(), pkg, policy)
		wantError(t, err, cordon.ErrPolicyExpired)
	})
}

func TestGrantMaxCalls(t *testing.T) {
	in := start(t, "client", grantAll.Grant("store.read", cordon.AllEffects, cordon.GrantMaxCalls(2)), newStore().option())
	call(t, in, "Sizes", "k", 2)
	call(t, in, "Sizes", "k", 2)
	wantError(t, failure(t, in, "Sizes", "k", 3), cordon.ErrLimitHostCalls, "store.read allows 2 calls")
}

func TestQuotaSpansBindingsAndInstances(t *testing.T) {
	plugin := load(t, built("client"), grantAll.Grant("store.read", cordon.AllEffects, cordon.GrantQuota(3)), newStore().option())
	call(t, instantiate(t, plugin), "Sizes", "k", 2)
	call(t, instantiate(t, plugin), "Get", "k")
	call(t, instantiate(t, plugin), "Put", "k", "v")
	wantError(t, failure(t, instantiate(t, plugin), "Get", "k"), cordon.ErrPolicyQuota, "quota of 3")
}

func TestRevokeReachesARunningCall(t *testing.T) {
	var plugin *cordon.Plugin
	calls, s := 0, newStore()
	s.size.Func = func(string) int {
		if calls++; calls == 3 {
			check(t, plugin.Revoke("store.read"))
		}
		return 0
	}
	plugin = load(t, built("client"), grantAll, s.option())
	other := instantiate(t, plugin)
	wantError(t, failure(t, instantiate(t, plugin), "Sizes", "k", 10), cordon.ErrPolicyRevoked, "store.read")
	equal(t, calls, 3)
	call(t, other, "Put", "k", "v")
	wantError(t, failure(t, other, "Stubborn"), cordon.ErrPolicyRevoked)

	check(t, plugin.Revoke("store.*"))
	wantError(t, failure(t, instantiate(t, plugin), "Put", "k", "v"), cordon.ErrPolicyRevoked)
	wantError(t, plugin.Revoke("store*"), cordon.ErrPolicyInvalid)
}

func TestParsePolicy(t *testing.T) {
	const text = `{
		"grants": [
			{"capability": "net.*", "effects": ["network", "Time"], "params": {"hosts": ["a"]},
			 "until": "2030-01-31T01:00:00+01:00", "maxCalls": 5, "quota": 1e3},
			{"capability": "log", "effects": ["*"]}
		],
		"allowAsync": true,
		"limits": {"fuel": 1, "wallTime": "2ms", "hostCalls": 0, "allocated": 4, "output": "5KiB", "resultSize": "6 MB",
			"argumentSize": "7", "memory": "1.5GiB", "callDepth": 9, "goroutines": 10.0}
	}`
	want := cordon.NewPolicy().Grant("log", cordon.AllEffects).
		Grant("net.*", cordon.Network|cordon.Time, cordon.GrantParams(map[string][]string{"hosts": {"a"}}),
			cordon.GrantUntil(time.Date(2030, 1, 31, 0, 0, 0, 0, time.UTC)), cordon.GrantMaxCalls(5), cordon.GrantQuota(1000)).
		AllowAsync().WithFuel(1).WithWallTime(2 * time.Millisecond).WithMaxHostCalls(0).WithMaxAllocated(4).WithMaxOutput(5 << 10).
		WithMaxResultSize(6e6).WithMaxArgumentSize(7).WithMemory(3 << 29).WithMaxCallDepth(9).WithMaxGoroutines(10)
	for _, variant := range []string{text, strings.Replace(text, "31T", "31 ", 1), "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
		got, err := cordon.ParsePolicy([]byte(variant))
		check(t, err)
		equal(t, got.Hash(), want.Hash())
	}
}

func TestUnmarshalKeepsWhatIsNotMentioned(t *testing.T) {
	p := cordon.NewPolicy().WithFuel(5).WithMemory(6).Grant("a", 0)
	check(t, json.Unmarshal([]byte(`{"limits": {"fuel": 7}, "grants": [{"capability": "b"}]}`), &p))
	want := cordon.NewPolicy().WithFuel(7).WithMemory(6).Grant("a", 0).Grant("b", 0).Hash()
	equal(t, p.Hash(), want)
	wantError(t, json.Unmarshal([]byte(`{"limits": {"fuel": 8, "fool": 1}}`), &p), cordon.ErrPolicyInvalid)
	equal(t, p.Hash(), want)
}

var badPolicies = map[string]string{
	`{"grants": [{"capability": "a", "params": [{"n": 1, "n": 2}]}]}`: `grants[0].params[0] has the key "n" twice`,
	``:                                      "not JSON",
	"{\n\"limits\": {},\n}":                 "line 3",
	`{} {}`:                                 "not JSON",
	"\xff\xfe{\x00}\x00":                    "save it as UTF-8",
	`null`:                                  "must be an object",
	`{"fuel": 1}`:                           `unknown key "fuel"; the keys are allowAsync, grants, limits`,
	`{"Limits": {}}`:                        `unknown key "Limits"`,
	`{"limits": {"feul": 1}}`:               `limits has the unknown key "feul"`,
	`{"limits": {"fuel": 1, "fuel": 2}}`:    `"fuel" twice`,
	`{"limits": {"fuel": null}}`:            "limits.fuel must be a whole number",
	`{"limits": {"fuel": 1.5}}`:             "limits.fuel must be a whole number",
	`{"limits": {"fuel": 1e30}}`:            "limits.fuel must be a whole number",
	`{"limits": {"fuel": -1}}`:              "fuel is negative",
	`{"limits": {"wallTime": 10}}`:          `such as "500ms"`,
	`{"limits": {"memory": "16M"}}`:         "256MiB",
	`{"allowAsync": "yes"}`:                 "true or false",
	`{"grants": {}}`:                        "must be a list",
	`{"grants": [{}]}`:                      "grants[0] has no capability",
	`{"grants": [{"capability": "a b"}]}`:   "not a capability",
	`{"grants": [{"expires": "tomorrow"}]}`: `grants[0] has the unknown key "expires"`,
	`{"grants": [{"until": "2030-01-31"}]}`: "grants[0].until must be a time",
	`{"grants": [{"capability": "a", "effects": ["Net"]}]}`:  `unknown effect "Net"`,
	`{"grants": [{"capability": "a"}, {"capability": "a"}]}`: `"a" twice`,
}

func TestParsePolicyRefuses(t *testing.T) {
	for text, want := range badPolicies {
		_, err := cordon.ParsePolicy([]byte(text))
		wantError(t, err, cordon.ErrPolicyInvalid, want)
	}
}

// roundTrip checks that a policy's JSON reads back as the same policy.
func roundTrip(t interface{ Fatalf(string, ...any) }, p cordon.Policy) {
	text, err := json.MarshalIndent(p, "", "\t")
	if err != nil {
		t.Fatalf("%v", err)
	}
	if again, err := cordon.ParsePolicy(text); err != nil || again.Hash() != p.Hash() {
		t.Fatalf("%s reads back as another policy: %v", text, err)
	}
}

func TestPolicyRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := func() int64 { return rapid.Int64Min(0).Draw(t, "n") }
		p := cordon.NewPolicy().WithFuel(n()).WithMemory(n()).WithWallTime(time.Duration(n())).WithMaxOutput(n() &^ 0xfffff)
		for _, name := range rapid.SliceOf(rapid.StringMatching(`[a-c](\.[a-c])?(\.\*)?`)).Draw(t, "names") {
			p = p.Grant(name, cordon.Effects(n())&cordon.AllEffects, cordon.GrantQuota(n()), cordon.GrantUntil(time.Unix(0, n())),
				cordon.GrantParams(rapid.MapOf(rapid.String(), rapid.Int64()).Draw(t, "params")))
		}
		roundTrip(t, p)
	})
}

func FuzzParsePolicy(f *testing.F) {
	for text := range badPolicies {
		f.Add([]byte(text))
	}
	f.Add([]byte(`{"grants": [{"capability": "a.*", "effects": ["Time"], "params": [1], "until": "2030-01-31T00:00:00Z"}], "limits": {"memory": "1MiB"}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if p, err := cordon.ParsePolicy(text); err != nil {
			wantError(t, err, cordon.ErrPolicyInvalid)
		} else {
			roundTrip(t, p)
		}
	})
}
