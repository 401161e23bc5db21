package cordon_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/cordon/cordon"
)

// numbered returns one of many small packages.
func numbered(t testing.TB, n int) []byte {
	return assembled(t, fmt.Sprintf("func F() int {\nn = const %d\nreturn n\n}\nexport F = F", n))
}

func TestConcurrentLoadsDoTheWorkOnce(t *testing.T) {
	host, pkg := newHost(t), built("compute")
	var loads sync.WaitGroup
	for range 8 {
		loads.Go(func() {
			if _, err := host.Load(t.Context(), pkg, cordon.Policy{}); err != nil {
				t.Error(err)
			}
		})
	}
	loads.Wait()
	equal(t, host.CacheStats(), cordon.CacheStats{Hits: 7, Misses: 1, Compilations: 1, Packages: 1})
}

func TestOnlySuccessesAreCached(t *testing.T) {
	host := newHost(t)
	pkg := assembled(t, "func F(b bool) int {\nreturn b\n}\nexport F = F")
	for range 2 {
		_, err := host.Load(t.Context(), pkg, grantAll)
		wantError(t, err, cordon.ErrVerifyIR)
	}
	equal(t, host.CacheStats(), cordon.CacheStats{Misses: 2})
}

func TestPolicyIsCheckedAtEveryLoad(t *testing.T) {
	host, pkg := newHost(t, cordon.WithBindings(oneBinding())), assembled(t, oneExtern)
	_, err := host.Load(t.Context(), pkg, cordon.Policy{})
	wantError(t, err, cordon.ErrPolicyDenied)
	equal(t, host.CacheStats().Compilations, 0)
	_, err = host.Load(t.Context(), pkg, grantAll)
	check(t, err)
	_, err = host.Load(t.Context(), pkg, cordon.Policy{})
	wantError(t, err, cordon.ErrPolicyDenied)
	equal(t, host.CacheStats(), cordon.CacheStats{Hits: 2, Misses: 1, Compilations: 1, Packages: 1})
}

func TestCacheEvictsTheLeastRecentlyUsed(t *testing.T) {
	host := newHost(t, cordon.WithCacheSize(68<<10), cordon.WithBackend(cordon.BackendWazero)) // two small packages
	use := func(n int) (hit bool) {
		before := host.CacheStats().Hits
		plugin, err := host.Load(t.Context(), numbered(t, n), cordon.Policy{})
		check(t, err)
		equal[any](t, call(t, instantiate(t, plugin), "F")[0], n)
		check(t, plugin.Close())
		return host.CacheStats().Hits > before
	}
	held, err := host.Load(t.Context(), numbered(t, 0), cordon.Policy{})
	check(t, err)
	equal(t, fmt.Sprint(use(1), use(2), use(1), use(3), use(1), use(2)), "false false true false true false")
	equal(t, host.CacheStats().Packages, 3)
	equal[any](t, call(t, instantiate(t, held), "F")[0], 0)
	check(t, host.Close())
	equal(t, host.CacheStats().Packages, 0)
}

func TestInspect(t *testing.T) {
	host := newHost(t)
	m, err := host.Inspect(t.Context(), built("greeter"))
	check(t, err)
	equal(t, fmt.Sprintf("%+v", m.Bindings), "[{ID:host.users.name Version:1.0 Capability:users.read Effects:Allocates|HostStateRead Async:false Signature:func(int) (string, error)}]")
	equal(t, fmt.Sprint(m.Exports, m.Capabilities, m.Effects), "[{Greet   func(int) string } {Initial   func(string) (string, error) } {Spin   func() }] [users.read] Allocates|HostStateRead")
	_, err = host.Inspect(t.Context(), nil)
	wantError(t, err, cordon.ErrPackageFormat)
}
