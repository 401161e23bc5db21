package fleet_test

import (
	"fmt"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/fleet"
	"github.com/cordon/cordon/fleet/internal/fleettest"
)

// BenchmarkRollout times a whole push of a package that no host has cached, until every host has reported it.
// The trial has the least observation and no traffic, so this is the time that a push takes beyond Trial.Observe.
func BenchmarkRollout(b *testing.B) {
	for _, size := range []struct{ nodes, hosts int }{{1, 3}, {3, 3}, {3, 30}} {
		b.Run(fmt.Sprintf("nodes=%d/hosts=%d", size.nodes, size.hosts), func(b *testing.B) {
			r := newRig(b, size.nodes, fleet.Layout{})
			var hosts []*host
			for i := range size.hosts {
				f, _ := connect(b, r.cluster.URL())
				on := newHost(b, cordon.WithTrustedKeys(fleettest.PublicKey), cordon.WithCacheSize(0))
				hosts = append(hosts, start(b, f, fmt.Sprint(i), on).ready())
			}
			versions, changes := []string{"v2", "v1"}, []fleet.Change{r.change("v2", ""), r.change("v1", "")}
			r.set("v1", "")
			for i := 0; b.Loop(); i++ {
				_, err := r.Push(r.ctx, "p", changes[i%2], fleet.Trial{Observe: 1, AllowIdle: true})
				check(b, err)
				b.StopTimer()
				wantAll(b, versions[i%2], hosts...)
				b.StartTimer()
			}
			b.ReportMetric(float64(len(changes[0].Package)), "package-bytes")
		})
	}
}
