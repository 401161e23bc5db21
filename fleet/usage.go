package fleet

import (
	"context"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/fleet/internal/plain"
)

// A Usage is a plugin's [cordon.PluginUsage], summed over all hosts that have ever run it.
// Only Hosts and Memory are of those that run it now.
type Usage struct {
	Plugin    string                `json:"plugin"`
	Hosts     int                   `json:"hosts"`
	Calls     int64                 `json:"calls"`
	Failures  map[cordon.Code]int64 `json:"failures"`
	Refusals  map[cordon.Code]int64 `json:"refusals"`
	Fuel      int64                 `json:"fuel"`
	HostCalls int64                 `json:"hostCalls"`
	Allocated int64                 `json:"allocated"`
	Output    int64                 `json:"output"`
	Memory    int64                 `json:"memory"`
	Busy      time.Duration         `json:"busyNanos"`
}

// Usage sums what each plugin has used since the fleet was created, in order of name. The sums outlast hosts,
// versions and removals. A host adds to them as often as it reports, and as it shuts down;
// one that is killed takes with it what it had not added.
func (f *Fleet) Usage(ctx context.Context) ([]Usage, error) {
	sums, err := f.sumLedgers(ctx)
	if err != nil {
		return nil, err
	}
	c, err := f.census(ctx)
	if err != nil {
		return nil, err
	}
	hosts := map[string]int{}
	for _, host := range c.reports {
		for name, p := range host.Plugins {
			if p.Version != "" {
				sum := sums[name]
				sum.add(p.Usage)
				sums[name], hosts[name] = sum, hosts[name]+1
			}
		}
	}
	usage := map[string]Usage{}
	for name, u := range sums {
		if checkName("plugin", name) == nil {
			usage[name] = Usage{name, hosts[name], u.Calls, plainCounts(u.Failures), plainCounts(u.Refusals), u.Fuel, u.HostCalls, u.Allocated, u.Output, u.Memory, u.Busy}
		}
	}
	return inOrder(usage), nil
}

func plainCounts(counts map[cordon.Code]int64) map[cordon.Code]int64 {
	escaped := map[cordon.Code]int64{}
	for code, n := range counts {
		escaped[cordon.Code(plain.Line(string(code), 64))] += n
	}
	return escaped
}
