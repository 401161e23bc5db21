package servertest

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/test/servertest/guild"
	"github.com/cordon/cordon/internal/test/servertest/town"
)

// eachPair runs a test with a bank and a shop whose calls overlap, and with two whose calls do not.
func eachPair(t *testing.T, test func(t *testing.T, bank, shop func() []byte)) {
	t.Run("in turn", func(t *testing.T) { test(t, bank, fullShop) })
	t.Run("overlapping", func(t *testing.T) { test(t, overlapBank, overlapShop) })
}

func TestOnePluginCallsAnother(t *testing.T) {
	eachPair(t, func(t *testing.T, bank, shop func() []byte) {
		r := newGuild(t)
		r.add("bank", bank, provides)
		r.add("shop", shop)
		same(t, r.say("shop", "Ask", "count", 3), "3")
		same(t, r.say("shop", "Ask", "caller", 1)+"|"+r.say("bank", "Caller"), "shop|")
		same(t, r.say("shop", "Add"), "smith:6")
		same(t, r.say("shop", "Table", 100), "100")
		same(t, r.say("shop", "Fan", "caller", 20), "map[shop:20]")
		same(t, r.say("shop", "Ask", "poor", 1), "(bank.poor: too poor)")
		same(t, r.say("shop", "Ask", "fail", 1), "(binding.failed: plain)")
		r.logged("")
	})
}

func TestACallOfAPluginNeedsItsGrant(t *testing.T) {
	r := newGuild(t)
	r.add("bank", bank, provides)
	few := cordon.NewPolicy().Grant("town.host", cordon.HostStateWrite).Grant("town.paid", cordon.HostStateRead)
	wantError(t, r.Install(r.ctx, "shop", shop(), cordon.WithPolicy(few)), cordon.ErrPolicyDenied, "town.bank")
	r.add("shop", shop, cordon.WithPolicy(few.Grant("town.bank", cordon.HostStateWrite, cordon.GrantMaxCalls(2))))
	same(t, r.say("shop", "Ask", "count", 2)+", "+r.say("shop", "Ask", "count", 3), "2, error limit.hostcalls")
	same(t, r.say("bank", "Calls"), "4")
}

func TestACallOfAPluginIsAuditedAndBilledOnBothSides(t *testing.T) {
	var mu sync.Mutex
	var events, calls []string
	r := new(rig)
	host, err := cordon.NewHost(cordon.WithBindings(town.HostBindings(r)...), cordon.WithAuditSink(cordon.AuditFunc(func(_ context.Context, e cordon.AuditEvent) error {
		mu.Lock()
		defer mu.Unlock()
		events = append(events, fmt.Sprintf("%s %s<%s>%s %s %s", e.Kind, e.Plugin, e.Caller, e.Provider, e.Export, e.Resource))
		return nil
	})))
	check(t, err)
	defer host.Close()
	r.t, r.ctx = t, t.Context()
	r.Server, err = cordon.NewServer(host, policy, append(slices.Clone(guildOptions), cordon.WithObserver(cordon.Observer{
		CallEnd: func(_ context.Context, info cordon.CallInfo, _ cordon.CallReport) {
			calls = append(calls, info.Caller+">"+info.Plugin+":"+info.Export)
		},
	}))...)
	check(t, err)
	defer r.Shutdown(context.Background()) //nolint:errcheck // it fails only if its context ends
	r.add("bank", bank, provides)
	r.add("shop", fullShop)
	events, calls = nil, nil
	same(t, r.say("shop", "Add"), "smith:6")
	same(t, events, "[RunSummary bank<shop> guild.Bank.Account_Add  BindingCall shop<>bank Add account:smith RunSummary shop<> Add ]")
	same(t, calls, "[shop>bank:guild.Bank.Account_Add >shop:Add]")

	// The bank does more work than the shop's whole budget would pay for.
	before := r.status("bank").Usage.Fuel
	var used cordon.Usage
	same(t, r.say("shop", "Ask", "work", 3, cordon.WithBudget(cordon.Budget{Fuel: 100_000}), cordon.WithUsage(&used)), "0")
	same(t, []bool{used.Fuel < 20_000, r.status("bank").Usage.Fuel-before > 1_000_000}, "[true true]")
}

func TestProvidersAreChecked(t *testing.T) {
	r := newGuild(t)
	wantError(t, r.Install(r.ctx, "shop", shop()), cordon.ErrServerProvider, "guild.Bank, which no plugin provides", "install a provider")
	wantError(t, r.Install(r.ctx, "bank", bank()), cordon.ErrPolicyDenied, `WithProvides("guild.Bank")`)
	wantError(t, r.Install(r.ctx, "bank", bank(), cordon.WithProvides("guild.Bnak")), cordon.ErrHostConfig, "guild.Bnak", `"guild.Bank"`)
	wantError(t, newRig(t).Install(r.ctx, "bank", bank()), cordon.ErrLinkMissing, "WithServices")

	r.add("bank", oldBank, provides)
	wantError(t, r.Install(r.ctx, "second", bank(), guild.ProvideBank("one")), cordon.ErrServerProvider, "where bank does")
	wantError(t, r.Install(r.ctx, "shop", fullShop()), cordon.ErrServerProvider, "provider bank does not suit", "lacks host.guild.Bank.Account.Add")
	wantError(t, r.Install(r.ctx, "shop", insuringShop()), cordon.ErrServerProvider, "lacks a field", "Insure")
	r.add("shop", shop)
	same(t, r.say("shop", "Ask", "count", 1), "old")
}

func TestProvidersMustHaveTheHostsVersion(t *testing.T) {
	services := guild.Services()
	for i := range services[0].Bindings {
		services[0].Bindings[i].Version = "2.0"
	}
	r := newRig(t, cordon.WithServices(services...))
	wantError(t, r.Install(r.ctx, "bank", bank(), provides), cordon.ErrLinkMismatch, "version mismatch")

	services = guild.Services()
	for i, b := range services[0].Bindings {
		if b.ID == "host.guild.Bank.Do" {
			services[0].Bindings[i].Func = func(int) (string, error) { return "", nil }
		}
	}
	r = newRig(t, cordon.WithServices(services...))
	wantError(t, r.Install(r.ctx, "bank", bank(), provides), cordon.ErrLinkMismatch, "signature mismatch")
}

func TestAProviderMustHaveItsUsersMinorVersion(t *testing.T) {
	const do = "host.guild.Bank.Do"
	services := guild.Services()
	for i := range services[0].Bindings {
		services[0].Bindings[i].Version = "1.2"
	}
	ofMinor := func(pkg []byte, minor uint32) []byte {
		return altered(t, pkg, func(k *ir.Kernel) {
			for i := range k.Externs {
				if k.Externs[i].ID == do {
					k.Externs[i].Minor = minor
				}
			}
			for i := range k.Exports {
				if k.Exports[i].Binding == do {
					k.Exports[i].Minor = minor
				}
			}
		})
	}
	r := newRig(t, cordon.WithServices(services...), cordon.WithTopics(guild.Topics()...))
	check(t, r.Install(r.ctx, "bank", ofMinor(bank(), 1), provides))
	wantError(t, r.Install(r.ctx, "shop", ofMinor(shop(), 2)), cordon.ErrServerProvider, "version 1.1 of "+do, "1.2 is needed")
	check(t, r.Install(r.ctx, "shop", ofMinor(shop(), 1)))
	wantError(t, r.Install(r.ctx, "bank", bank()), cordon.ErrServerProvider, "would break a user")
	same(t, r.say("shop", "Ask", "caller", 1), "shop")
}

func TestServicesAreChecked(t *testing.T) {
	host := newRig(t).host
	for want, b := range map[string]cordon.Binding{
		"end its results with an error": {ID: "x", Capability: "x", Func: func() {}},
		"give it a Capability":          {ID: "x", Func: func() error { return nil }},
		"remove its Validate":           {ID: "x", Capability: "x", Func: func() error { return nil }, Validate: func(int) error { return nil }},
		"the host provides it itself":   town.HostBindings(nil)[0],
	} {
		_, err := cordon.NewServer(host, policy, cordon.WithServices(cordon.Service{ID: "s", Bindings: []cordon.Binding{b}}))
		wantError(t, err, cordon.ErrBindingInvalid, want)
	}
}

func TestReviewShowsProviders(t *testing.T) {
	r := newGuild(t)
	review, err := r.Review(r.ctx, "shop", shop())
	same(t, []any{review.Providers, cordon.CodeOf(review.Conflict), err}, "[[{guild.Bank }] server.provider <nil>]")
	review, err = r.ReviewWith(r.ctx, "bank", bank(), provides)
	same(t, []any{review.Provides, review.Conflict, err}, "[[guild.Bank] <nil> <nil>]")

	r.add("bank", bank, guild.ProvideBank("one"))
	review, err = r.ReviewWith(r.ctx, "shop", fullShop(), cordon.WithScopes("one"))
	same(t, []any{review.Providers, review.Conflict, err}, "[[{guild.Bank bank}] <nil> <nil>]")
	r.add("shop", fullShop, cordon.WithScopes("one"))
	review, err = r.Review(r.ctx, "bank", oldBank())
	same(t, []any{review.Provides, review.Manifest.Provides, err}, "[[] [guild.Bank] <nil>]")
	wantError(t, review.Conflict, cordon.ErrServerProvider, "would break a user")
}

func TestAnUpgradeMustNotBreakAUser(t *testing.T) {
	r := newGuild(t)
	r.add("bank", bank, provides)
	r.add("shop", fullShop)
	same(t, r.say("shop", "Ask", "count", 1), "1")
	for _, pkg := range [][]byte{oldBank(), mod()} {
		wantError(t, r.Install(r.ctx, "bank", pkg), cordon.ErrServerProvider, "would break a user", "uninstall shop first")
	}
	wantError(t, r.SetScopes(r.ctx, "bank", "one"), cordon.ErrServerProvider, "would break a user")
	same(t, r.say("shop", "Ask", "count", 1), "2")
	r.add("bank", overlapBank)
	same(t, r.say("shop", "Ask", "count", 1), "1")

	// The host can always remove a provider, and bring another.
	check(t, r.Uninstall(r.ctx, "bank"))
	const unserved = "(server.provider: the provider was not called: server.provider)"
	same(t, r.say("shop", "Ask", "count", 1), unserved)
	r.add("other", oldBank, provides)
	same(t, r.say("shop", "Ask", "count", 1)+r.say("shop", "Add"), "old"+unserved)
	same(t, r.say("shop", "Calls"), "6")
}

func TestProvidersKeepToTheirScopes(t *testing.T) {
	r := newGuild(t)
	r.add("bank1", bank, provides, cordon.WithScopes("one"))
	r.add("bank2", oldBank, guild.ProvideBank("two", "three"))
	r.add("shop1", shop, cordon.WithScopes("one", "lobby"))
	r.add("shop2", shop, cordon.WithScopes("two", "three"))
	same(t, r.say("shop1", "Ask", "count", 1)+" "+r.say("shop2", "Ask", "count", 1), "1 old")
	for _, opt := range []cordon.InstallOption{{}, cordon.WithScopes("lobby"), cordon.WithAllScopes()} {
		wantError(t, r.Install(r.ctx, "shop", shop(), opt), cordon.ErrServerProvider, "no plugin provides to its scopes")
	}
	wantError(t, r.SetScopes(r.ctx, "shop1", "one", "two"), cordon.ErrServerProvider, "both bank1 and bank2")
	wantError(t, r.Install(r.ctx, "bank3", bank(), guild.ProvideBank("lobby")), cordon.ErrServerProvider, "would break a user")
	wantError(t, r.Install(r.ctx, "bank3", bank(), provides), cordon.ErrServerProvider, "where bank1 does")

	// A provider that leaves its last scope provides to none, and not to all.
	check(t, r.SetScopes(r.ctx, "shop1", "two"))
	check(t, r.SetScopes(r.ctx, "bank1"))
	check(t, r.Uninstall(r.ctx, "bank2"))
	same(t, r.say("shop1", "Ask", "count", 1), "(server.provider: the provider was not called: server.provider)")
}

func TestNoPluginDependsOnItself(t *testing.T) {
	r := newGuild(t)
	r.add("bank", bank, provides)
	r.add("shop", ledgerShop, guild.ProvideLedger())
	wantError(t, r.Install(r.ctx, "bank", borrowing()), cordon.ErrServerProvider, "bank uses shop, which uses bank")
	check(t, r.Uninstall(r.ctx, "bank"))
	wantError(t, r.Install(r.ctx, "bank", borrowing(), provides), cordon.ErrServerProvider, "depend on itself")
}

func TestHooksCallProviders(t *testing.T) {
	r := newGuild(t)
	check(t, r.Install(r.ctx, "bank", bank(), provides))
	check(t, r.Install(r.ctx, "shop", shop(), settings(`{"OnStart": "opened", "OnStop": "closed"}`)))
	check(t, r.Shutdown(r.ctx))
	r.logged("bank:installed bank>opened shop:installed bank>closed shop:uninstalled bank:uninstalled")
}

// BenchmarkService compares a plugin's call of another with the host's call of that one.
func BenchmarkService(b *testing.B) {
	r := newGuild(b)
	r.add("bank", bank, provides)
	r.add("shop", shop)
	b.Run("host", func(b *testing.B) {
		do, err := cordon.Lookup[struct{ order string }, struct{ answer string }](r.Plugin("bank"), "Do")
		check(b, err)
		ctx, cancel := context.WithCancel(r.ctx)
		defer cancel()
		for b.Loop() {
			_, err := do.Call(ctx, struct{ order string }{"echo"})
			check(b, err)
		}
	})
	b.Run("plugin", func(b *testing.B) {
		const each = 100
		for i := 0; b.Loop(); i++ {
			if i%each == 0 {
				same(b, r.say("shop", "Ask", "echo", each), "0")
			}
		}
	})
}

func TestASummaryOfCallsNamesTheProvider(t *testing.T) {
	var events []string
	r := &rig{t: t, ctx: t.Context()}
	host, err := cordon.NewHost(cordon.WithBindings(town.HostBindings(r)...), cordon.WithAuditSink(cordon.AuditFunc(func(_ context.Context, e cordon.AuditEvent) error {
		if e.Kind == cordon.KindBindingCall {
			events = append(events, fmt.Sprint(e.Plugin, ">", e.Provider, e.Fields))
		}
		return nil
	})))
	check(t, err)
	defer host.Close()
	services := guild.Services()
	for i, b := range services[0].Bindings {
		if b.Audit == cordon.AuditCalls {
			services[0].Bindings[i].Audit = cordon.AuditSummary
		}
	}
	r.Server, err = cordon.NewServer(host, policy, cordon.WithTopics(guild.Topics()...), cordon.WithServices(services...))
	check(t, err)
	defer r.Shutdown(context.Background()) //nolint:errcheck // it fails only if its context ends
	r.add("bank", bank, provides)
	r.add("shop", shop)
	same(t, r.say("shop", "Ask", "count", 3), "3")
	same(t, events, "[shop>bankmap[calls:3]]")
}

func TestAStopHooksProviderInstallsNothing(t *testing.T) {
	guildBubble(t, func(t *testing.T, r *rig) {
		r.add("bank", bank, provides, cordon.WithDetachedInstances(true))
		r.add("shop", shop, settings(`{"OnStop": "act"}`))
		var err error
		r.act = func(ctx context.Context) error {
			err = r.Install(ctx, "late", one(), settings(`{"OnStart": "wait"}`))
			return nil
		}
		check(t, r.Shutdown(r.ctx))
		wantError(t, err, cordon.ErrCallClosed)
	}, bank, shop, one)
}
