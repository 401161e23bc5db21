package servertest

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/dirsource"
	"github.com/cordon/cordon/internal/test/servertest/guild"
)

func terms(t testing.TB, text string) *cordon.Terms {
	t.Helper()
	parsed, err := cordon.ParseTerms([]byte(text))
	check(t, err)
	return &parsed
}

// A feed is a source that passes on what it is sent.
type feed chan cordon.SourceChange

func (f feed) Watch(ctx context.Context, apply func(cordon.SourceChange)) error {
	for {
		select {
		case c := <-f:
			apply(c)
		case <-ctx.Done():
			return nil
		}
	}
}

// feed follows a source in a bubble. What it returns sends a change, with terms unless their text is empty.
func (r *rig) feed(opts ...cordon.InstallOption) func(c cordon.SourceChange, text string) {
	f := make(feed)
	go r.Follow(r.ctx, f, opts...) //nolint:errcheck // a feed does not fail
	return func(c cordon.SourceChange, text string) {
		if text != "" {
			c.Terms = terms(r.t, text)
		}
		f <- c
		synctest.Wait()
	}
}

const townGrant = `{"capability": "town.*", "effects": ["*"]}`

func TestTermsChange(t *testing.T) {
	guildBubble(t, func(t *testing.T, r *rig) {
		send, a := r.feed(), cordon.SourceChange{Name: "a", Package: mod()}
		placed := func() []any {
			s := r.status("a")
			return []any{s.Scopes, s.Rank, s.Required, r.say("a", "Heard")}
		}
		send(a, `{"scopes": ["one"], "rank": 3}`)
		r.logged("a:installed")
		same(t, r.hearers(cordon.InScope("one")), "a>heard")
		send(a, `{"rank": 3, "scopes": ["one"]}`)
		send(a, `{"scopes": ["two"], "required": true}`)
		r.logged("a:rearranged")
		same(t, placed(), "[[two] 0 true 1]")

		// Settings can neither give terms nor hold them up.
		send(cordon.SourceChange{Name: "a", Package: mod(), Settings: []byte(`{"scopes": ["two"]}`)}, `{"scopes": ["three"]}`)
		r.logged("a:rearranged a:rejected:settings.invalid")
		same(t, placed(), "[[three] 0 false 1]")

		send(cordon.SourceChange{Name: "a", Package: mod(), Err: os.ErrPermission}, `{"scopes": ["four"]}`)
		r.logged("a:rearranged a:rejected")
		send(cordon.SourceChange{Name: "a", Err: os.ErrPermission}, `{"scopes": ["five"]}`)
		r.logged("a:rejected")
		same(t, placed(), "[[four] 0 false 1]")

		send(a, `{"policy": {"grants": [`+townGrant+`], "limits": {"resultSize": 200}}}`)
		r.logged("a:replaced")
		same(t, r.say("a", "Heard"), "0")
		_, p, _ := guild.ChainBlow(r.ctx, r.Server, guild.Blow{Trail: make([]string, 50)})
		same(t, failures(p.Failures), "[a:limit.output]")
		r.take()
		send(a, "")
		r.logged("a:replaced")
		same(t, placed(), "[[] 0 false 0]")
	}, mod)
}

func TestTermsThatTakeAGrantAwayHold(t *testing.T) {
	guildBubble(t, func(t *testing.T, r *rig) {
		send, a := r.feed(), cordon.SourceChange{Name: "a", Package: mod()}
		send(a, "")
		send(a, `{"policy": {}}`)
		log := r.take()
		same(t, []any{len(r.List()), strings.Contains(log, "a:rejected:policy.denied"), strings.Contains(log, "a:uninstalled")}, "[0 true true]")

		// A new package that cannot be installed leaves the old one as it was, with its own terms.
		send(a, "")
		send(cordon.SourceChange{Name: "a", Package: oldMod()}, `{"policy": {}}`)
		r.logged("a:installed a:rejected:policy.denied")
		same(t, r.hearers(), "a>heard")
	}, mod, oldMod)
}

func TestARejectedPackageHoldsUpNoLaterTerms(t *testing.T) {
	for name, broken := range map[string]cordon.SourceChange{
		"damaged": {Name: "a", Package: []byte("no package")}, "unreadable": {Name: "a", Err: os.ErrPermission},
	} {
		t.Run(name, func(t *testing.T) {
			guildBubble(t, func(t *testing.T, r *rig) {
				send, a := r.feed(), cordon.SourceChange{Name: "a", Package: mod()}
				send(a, `{"scopes": ["one", "two"]}`)
				send(broken, `{"scopes": ["one", "two"]}`)
				r.take()
				same(t, r.hearers(cordon.InScope("two")), "a>heard")
				send(broken, `{"scopes": ["one"]}`)
				same(t, []any{r.status("a").Scopes, r.say("a", "Heard")}, "[[one] 1]")

				send(broken, `{"policy": {"grants": [`+townGrant+`], "limits": {"resultSize": 200}}}`)
				_, p, _ := guild.ChainBlow(r.ctx, r.Server, guild.Blow{Trail: make([]string, 50)})
				same(t, failures(p.Failures), "[a:limit.output]")
				r.take()

				send(broken, `{"policy": {}}`)
				log := r.take()
				same(t, []any{len(r.List()), strings.Contains(log, "a:rejected:policy.denied"), strings.Contains(log, "a:uninstalled")}, "[0 true true]")
				send(a, "")
				r.logged("a:installed")
			}, mod)
		})
	}
}

func TestARejectedPackageGivesNoTermsToAnotherSourcesPlugin(t *testing.T) {
	guildBubble(t, func(t *testing.T, r *rig) {
		r.feed()(cordon.SourceChange{Name: "a", Package: mod()}, `{"scopes": ["one"]}`)
		send, broken := r.feed(), cordon.SourceChange{Name: "a", Package: []byte("no package")}
		send(broken, "")
		send(broken, `{"scopes": ["two"]}`)
		send(cordon.SourceChange{Name: "a", Removed: true}, "")
		r.logged("a:installed a:rejected:package.format a:rejected:package.format")
		same(t, r.status("a").Scopes, "[one]")
	}, mod)
}

func TestTermsStayWithinTheHosts(t *testing.T) {
	guildBubble(t, func(t *testing.T, r *rig) {
		a := cordon.SourceChange{Name: "a", Package: mod()}
		send := r.feed(cordon.WithScopes("one", "two"), cordon.WithRank(5), guild.ProvideBank())
		for _, text := range []string{
			`{"policy": {"grants": [` + townGrant + `, {"capability": "file.read", "effects": ["FileRead"]}]}}`,
			`{"policy": {"grants": [` + townGrant + `], "limits": {"fuel": 5000001}}}`,
			`{"scopes": ["one", "three"]}`, `{"allScopes": true}`, `{"rank": 6}`,
			`{"provides": {"guild.Ledger": []}}`, `{"provides": {"guild.Bank": ["three"]}}`,
		} {
			send(a, text)
			same(t, r.take()+" for "+text, "a:rejected:policy.ceiling for "+text)
		}
		send(a, `{"scopes": ["two"], "rank": 0, "provides": {"guild.Bank": ["one"]}}`)
		same(t, []any{r.take(), r.status("a").Scopes, r.status("a").Rank}, "[a:installed [two] 0]")

		// A ceiling lets terms give what a plugin would not have without them.
		send, a.Name = r.feed(cordon.WithPolicy(cordon.NewPolicy()), cordon.WithPolicyCeiling(policy)), "b"
		send(a, "{}")
		send(a, `{"policy": {"grants": [`+townGrant+`]}}`)
		r.logged("b:rejected:policy.denied b:installed")
	}, mod)
}

func TestAChainNeedsARequiredPluginThatCouldNotBeInstalled(t *testing.T) {
	guildBubble(t, func(t *testing.T, r *rig) {
		send := r.feed()
		chain := func(scope string) cordon.Code {
			_, _, err := guild.ChainBlow(r.ctx, r.Server, guild.Blow{}, cordon.InScope(scope))
			return cordon.CodeOf(err)
		}
		const required = `{"required": true, "scopes": ["one"]}`
		torn := cordon.SourceChange{Name: "guard", Package: mod()[:100]}
		for _, remedy := range []func(){
			func() { send(cordon.SourceChange{Name: "guard", Removed: true}, "") },
			func() { send(torn, `{"scopes": ["one"]}`) },
			func() { check(t, r.Uninstall(r.ctx, "guard")) },
			func() { send(cordon.SourceChange{Name: "guard", Package: mod()}, required) },
		} {
			send(torn, required)
			same(t, []cordon.Code{chain("one"), chain("two")}, "[server.required ]")
			remedy()
			same(t, chain("one"), "")
		}
		// One that could not have heard the chain does not stop it.
		torn.Name = "other"
		send(torn, `{"required": true, "scopes": ["one"], "policy": {}}`)
		same(t, chain("one"), "")
	}, mod)
}

func TestASourceMayReportAUserFirst(t *testing.T) {
	guildBubble(t, func(t *testing.T, r *rig) {
		send := r.feed()
		const provider = `{"provides": {"guild.Bank": []}}`
		send(cordon.SourceChange{Name: "a", Package: fullShop()}, "")
		time.Sleep(2 * time.Second)
		send(cordon.SourceChange{Name: "z", Package: bank()}, provider)
		r.logged("z:installed a:installed")

		// An upgrade that needs its user's to come first waits for that too.
		send(cordon.SourceChange{Name: "z", Package: oldBank()}, provider)
		time.Sleep(time.Minute)
		r.logged("z:rejected:server.provider")
		send(cordon.SourceChange{Name: "a", Package: shop()}, "")
		r.logged("a:replaced z:replaced")
		same(t, r.say("a", "Ask", "count", 1), "old")
	}, bank, oldBank, shop, fullShop)
}

func TestADirectoryHasTerms(t *testing.T) {
	notices := make(chan string, 100)
	r := newGuild(t, cordon.WithObserver(cordon.Observer{Notice: func(n cordon.Notice) {
		notices <- strings.TrimSuffix(n.Status.Name+":"+string(n.Kind)+":"+string(cordon.CodeOf(n.Err)), ":")
	}}))
	dir := t.TempDir()
	write := func(name string, data []byte) {
		staged := filepath.Join(dir, ".staged")
		check(t, os.WriteFile(staged, data, 0o666))
		check(t, os.Rename(staged, filepath.Join(dir, name)))
	}
	write("a-shop.cordon", shop())
	write("a-shop.terms", []byte("\uFEFF{\r\n\"scopes\": [\"one\"]\r\n}\r\n"))
	write("a-shop.terms.json", []byte(`{"scopes": ["two"]}`))
	write("bank.cordon", bank())
	write("bank.terms", []byte(`{"provides": {"guild.Bank": ["one", "two"]}}`))
	go r.Follow(r.ctx, dirsource.New(dir)) //nolint:errcheck // the notices tell
	same(t, []any{<-notices, <-notices, r.say("a-shop", "Ask", "count", 1), r.status("a-shop").Scopes}, "[bank:installed a-shop:installed 1 [one]]")

	write("a-shop.terms", []byte(`{"scope": ["two"]}`))
	same(t, <-notices, "a-shop:rejected:policy.invalid")
	write("a-shop.terms", []byte(`{"scopes": ["two"]}`))
	got := <-notices
	for strings.Contains(got, "rejected") {
		got = <-notices
	}
	same(t, []any{got, r.say("a-shop", "Calls"), r.status("a-shop").Scopes}, "[a-shop:rearranged 1 [two]]")
}

func TestParseTerms(t *testing.T) {
	const text = `{"policy":{"grants":[],"allowAsync":false,"limits":{"fuel":5}},"scopes":[],"rank":0,"required":true,"provides":{"guild.Bank":["one"]}}`
	again, err := json.Marshal(terms(t, text))
	same(t, []any{string(again), err}, "["+text+" <nil>]")
	for text, want := range map[string]string{
		"":                                 "not JSON",
		"[]":                               "must be an object",
		"{\n\"rank\": 1,}":                 "line 2",
		"\xff\xfe{\x00}\x00":               "UTF-8",
		`{"rank": 1, "rank": 2}`:           "twice",
		`{"Rank": 1}`:                      `unknown key "Rank"`,
		`{"rank": 1.5}`:                    "a whole number",
		`{"scopes": "one"}`:                "a list of names",
		`{"scopes": null}`:                 "a list of names",
		`{"scopes": [""]}`:                 "not a scope's name",
		`{"provides": ["guild.Bank"]}`:     `{"economy.Bank": []}`,
		`{"policy": {"grant": []}}`:        `unknown key "grant"`,
		`{"scopes": [], "allScopes":true}`: "keep one",
	} {
		_, err := cordon.ParseTerms([]byte(text))
		wantError(t, err, cordon.ErrPolicyInvalid, want)
	}
}

func (r *rig) chainIn(scope string) cordon.Code {
	_, _, err := guild.ChainBlow(r.ctx, r.Server, guild.Blow{}, cordon.InScope(scope))
	return cordon.CodeOf(err)
}

func TestAChainNeedsARequiredPluginWhoseTermsAreRefused(t *testing.T) {
	for name, more := range map[string]string{
		"rank":   `"rank": 6, "policy": {"grants": [` + townGrant + `]}`,
		"policy": `"policy": {"grants": [` + townGrant + `], "limits": {"fuel": 5000001}}`,
	} {
		t.Run(name, func(t *testing.T) {
			guildBubble(t, func(t *testing.T, r *rig) {
				send := r.feed(cordon.WithRank(5), cordon.WithPolicy(cordon.NewPolicy()), cordon.WithPolicyCeiling(policy))
				send(cordon.SourceChange{Name: "guard", Package: mod()}, `{"required": true, "scopes": ["one"], `+more+`}`)
				r.logged("guard:rejected:policy.ceiling")
				same(t, []cordon.Code{r.chainIn("one"), r.chainIn("two")}, "[server.required ]")
			}, mod)
		})
	}
}

func TestAChainNeedsARequiredPluginWhoseTermsAreMistyped(t *testing.T) {
	for text, want := range map[string]string{
		`{"required": true, "scopes": ["one"], "rnak": 1}`: "[server.required ]",
		`{"required": true, "scopes": ["one"],}`:           "[server.required server.required]",
		`{"required": false, "rnak": 1}`:                   "[ ]",
	} {
		rejected := make(chan bool, 1)
		r := newGuild(t, cordon.WithObserver(cordon.Observer{Notice: func(cordon.Notice) { rejected <- true }}))
		dir, past := t.TempDir(), time.Now().Add(-time.Hour)
		check(t, os.WriteFile(filepath.Join(dir, "guard.cordon"), mod(), 0o666))
		check(t, os.WriteFile(filepath.Join(dir, "guard.terms"), []byte(text), 0o666))
		check(t, os.Chtimes(dir, past, past))
		go r.Follow(r.ctx, dirsource.New(dir)) //nolint:errcheck // the notice tells
		<-rejected
		same(t, []cordon.Code{r.chainIn("one"), r.chainIn("two")}, want)
	}
}

func TestNoChainSlipsPastARequiredPluginThatLosesItsPolicy(t *testing.T) {
	r, f := newGuild(t), make(feed)
	go r.Follow(r.ctx, f) //nolint:errcheck // a feed does not fail
	send := func(policy string) {
		f <- cordon.SourceChange{Name: "guard", Package: mod(), Settings: []byte(`{"Order": "veto"}`), Terms: terms(t, `{"required": true`+policy+`}`)}
	}
	send("")
	send("") // the first has ended
	var done, slipped atomic.Bool
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for !done.Load() {
				if _, _, err := guild.ChainBlow(r.ctx, r.Server, guild.Blow{}); err == nil {
					slipped.Store(true)
				}
				runtime.Gosched()
			}
		})
	}
	for range 50 {
		send(`, "policy": {"grants": [{"capability": "town.blow", "effects": ["*"]}]}`)
		send("")
	}
	done.Store(true)
	wg.Wait()
	same(t, slipped.Load(), "false")
}

func TestUninstallEndsTheRetriesOfARequiredPlugin(t *testing.T) {
	guildBubble(t, func(t *testing.T, r *rig) {
		r.feed()(cordon.SourceChange{Name: "guard", Package: shop()}, `{"required": true, "scopes": ["one"]}`)
		time.Sleep(time.Minute)
		same(t, r.chainIn("one"), "server.required")
		check(t, r.Uninstall(r.ctx, "guard"))
		time.Sleep(time.Hour)
		same(t, r.chainIn("one"), "")
	}, shop)
}

func TestTermsThatTakeAScopeAwayHold(t *testing.T) {
	guildBubble(t, func(t *testing.T, r *rig) {
		send := r.feed()
		provider, user := cordon.SourceChange{Name: "bank", Package: bank()}, cordon.SourceChange{Name: "shop", Package: shop()}
		in := func(scope string) string { return `{"scopes": ["` + scope + `"], "provides": {"guild.Bank": []}}` }
		settled := func() []any {
			time.Sleep(10 * time.Minute)
			r.take()
			return []any{r.status("bank").Scopes, r.status("shop").Scopes, r.say("shop", "Ask", "count", 1)}
		}
		unserved := notCalled("server.provider")
		send(provider, in("one"))
		send(user, in("one"))

		// A user leaves its scope, although it then has no provider.
		send(user, in("two"))
		same(t, settled(), "[[one] [] "+unserved+"]")
		same(t, r.hearers(cordon.InScope("one")), "")
		send(user, in("one"))
		same(t, settled(), "[[one] [one] 1]")

		// Neither could move first.
		send(provider, in("two"))
		send(user, in("two"))
		same(t, settled(), "[[two] [two] 2]")

		// A user does not keep its provider's service alive.
		send(provider, `{"scopes": ["two"]}`)
		same(t, settled(), "[[two] [two] "+unserved+"]")
		send(provider, in("two"))
		same(t, settled(), "[[two] [two] 3]")
	}, bank, shop)
}
