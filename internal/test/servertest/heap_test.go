package servertest

import (
	"testing"

	"github.com/cordon/cordon"
)

var hoard = building("hoard")

// A hoarder calls the functions of package hoard, each of which returns its argument.
type hoarder struct {
	t      *testing.T
	target cordon.Target
	funcs  map[string]*cordon.Func[struct{ n int }, struct{ r int }]
}

func newHoarder(t *testing.T, target cordon.Target) *hoarder {
	return &hoarder{t, target, map[string]*cordon.Func[struct{ n int }, struct{ r int }]{}}
}

func (h *hoarder) try(name string, n int) (result int, used cordon.Usage, err error) {
	if h.funcs[name] == nil {
		h.funcs[name], err = cordon.Lookup[struct{ n int }, struct{ r int }](h.target, name)
		check(h.t, err)
	}
	out, err := h.funcs[name].Call(h.t.Context(), struct{ n int }{n}, cordon.WithUsage(&used))
	return out.r, used, err
}

func (h *hoarder) call(name string, n int) cordon.Usage {
	result, used, err := h.try(name, n)
	if err != nil || result != n {
		h.t.Helper()
		h.t.Fatalf("%s(%d) = %d, %v", name, n, result, err)
	}
	return used
}

func TestLongLivedHeap(t *testing.T) {
	host, err := cordon.NewHost()
	check(t, err)
	defer host.Close()
	plugin, err := host.Load(t.Context(), hoard(), cordon.NewPolicy().WithMemory(32<<20).WithFuel(1e9))
	check(t, err)
	run := func(name string, test func(*testing.T, *hoarder)) {
		t.Run(name, func(t *testing.T) {
			instance, err := plugin.NewInstance(t.Context())
			check(t, err)
			defer instance.Close()
			test(t, newHoarder(t, instance))
		})
	}
	run("no call pays for the whole heap", func(t *testing.T, h *hoarder) {
		const calls = 200_000
		h.call("Park", 200)
		var most int64
		for i := range calls {
			most = max(most, h.call("Keep", i).Fuel)
		}
		if sum, _, err := h.try("Sum", 0); err != nil || sum != calls*(calls-1)/2 || most > 25_000 {
			t.Errorf("the sum is %d, %v, and a call took %d fuel", sum, err, most)
		}
	})
	run("scattered survivors", func(_ *testing.T, h *hoarder) {
		h.call("Hold", 18<<10)
		h.call("Scatter", 450)
		h.call("Large", 20<<10)
	})
	for name, n := range map[string]int{"Spike": 20 << 10, "Deep": 9_000} {
		run("memory goes back after "+name, func(t *testing.T, h *hoarder) {
			if used := h.call(name, n); used.Memory > 2<<20 {
				t.Errorf("it keeps %d bytes", used.Memory)
			}
		})
	}
	run("pools and weak references let go", func(_ *testing.T, h *hoarder) { h.call("Forget", 40) })
	run("a copy that never happens", func(_ *testing.T, h *hoarder) { h.call("BoxNil", 1) })
	run("deep printing", func(t *testing.T, h *hoarder) { t.Log(h.call("Print", 50)) })
}

func TestServerGetsMemoryBack(t *testing.T) {
	r := newRig(t)
	check(t, r.Install(r.ctx, "p", hoard(), cordon.WithPolicy(policy.WithFuel(1e9))))
	newHoarder(t, r.Plugin("p")).call("Spike", 20<<10)
	if u := r.status("p").Usage; u.PeakMemory < 20<<20 || u.Memory > 2<<20 {
		t.Errorf("it has %d bytes, and had %d", u.Memory, u.PeakMemory)
	}
}
