package fleet_test

import (
	"maps"
	"strconv"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/fleet"
)

// usage returns that of the only plugin.
func (r *rig) usage() fleet.Usage {
	r.t.Helper()
	usage, err := r.Usage(r.ctx)
	if check(r.t, err); len(usage) == 0 {
		return fleet.Usage{}
	}
	return usage[0]
}

func (h *host) work(calls int) {
	for range calls {
		_, _ = h.Server().Plugin("p").Call(h.t.Context(), "Work")
	}
}

func TestUsageOutlastsHostsAndPlugins(t *testing.T) {
	r := newRig(t, 1, brisk)
	a, b := r.join("a"), r.join("b")
	r.set("v1", `{"failEvery": 2}`)
	a.work(10)
	_, _ = a.Server().Plugin("p").Call(r.ctx, "Work", "an argument too many")
	eventually(t, "it is recorded", func() bool { return len(r.usage().Refusals) > 0 })
	own, _ := a.Server().Plugin("p").Status()
	other, _ := b.Server().Plugin("p").Status()
	eventually(t, "the sums are the servers' own", func() bool {
		u := r.usage()
		return u.Calls == 10 && u.Fuel == own.Usage.Fuel+other.Usage.Fuel && u.Busy == own.Usage.Busy &&
			maps.Equal(u.Failures, own.Usage.Failures) && maps.Equal(u.Refusals, own.Usage.Refusals)
	})

	a.nc.Close()
	b.work(4)
	check(t, b.Shutdown(r.ctx))
	c := r.join("b")
	c.work(2)
	check(t, r.Remove(r.ctx, "p"))
	c.work(1)
	check(t, c.Shutdown(r.ctx))
	if u := r.usage(); u.Calls != 16 || u.Failures[cordon.ErrKernelError] != 8 || len(u.Refusals) != 1 || u.Hosts != 0 || u.Memory != 0 {
		t.Errorf("got %+v", u)
	}
}

func TestUsageIsAddedOnce(t *testing.T) {
	r := newRig(t, 1, brisk)
	link := r.link()
	a := r.joinAt(link.url, "a")
	r.set("v1", "")
	eventually(t, "its start is recorded", func() bool { return r.usage().Fuel > 0 })
	cut := link.loseAnswerTo(t, "HPUB $KV.cordon_default_usage.")
	a.work(1)
	cut()
	eventually(t, "the write is made", func() bool { return r.usage().Calls == 1 })
	a.work(4)
	link.set(false)
	eventually(t, "it catches up", func() bool { return r.usage().Calls >= 5 })
	check(t, a.Shutdown(r.ctx))
	if u := r.usage(); u.Calls != 5 {
		t.Errorf("got %+v", u)
	}
}

func TestDamagedUsageIsNotPassedOver(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	kv, err := r.js.KeyValue(r.ctx, "cordon_default_usage")
	check(t, err)
	for _, n := range []int{0, 63} {
		_, err = kv.PutString(r.ctx, strconv.Itoa(n), "\x1b[31m")
		check(t, err)
		_, err = r.Usage(r.ctx)
		wantError(t, err, nil, "is damaged")
		check(t, kv.Delete(r.ctx, strconv.Itoa(n)))
		r.usage()
	}
}
