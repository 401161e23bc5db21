package cordon

import (
	"math"
	"slices"
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/server"
)

// PluginStatus describes a plugin of a server at one moment.
type PluginStatus struct {
	Name string
	// Hash is the SHA-256 of its package. Version counts its installations, from 1.
	Hash    string
	Version int
	// These count those of old versions that are still draining too.
	Instances, Running, Queued int
	// QuarantinedUntil is zero unless it is in quarantine.
	QuarantinedUntil time.Time
	// These are as its options or its [Terms] have them. Scopes is in order.
	Scopes              []string
	AllScopes, Required bool
	Rank                int
	Usage               PluginUsage
}

// PluginUsage is what a plugin has used under its name, in all of its versions.
// No count ever falls, apart from Memory, and none is sampled.
type PluginUsage struct {
	// Calls counts the calls and events that had their turn, and Failures those of
	// them that ended in an error. Refusals counts those that never had it, or
	// whose arguments were refused.
	Calls              int64
	Failures, Refusals map[Code]int64
	// These include initialization, hooks, settings and background work. Allocated and Output are bytes.
	Fuel, HostCalls, Allocated, Output int64
	// Recording is the fuel of the host's work in recording it.
	Recording int64
	// Memory is the size in bytes of its instances together, and PeakMemory the most that it has been.
	Memory, PeakMemory int64
	// Busy is the time that Calls ran for, and Waited the time that they were queued.
	Busy, Waited time.Duration

	latency server.Histogram
}

// Latency returns the time within which a fraction of Calls ended, their wait
// included: 0.5 gives the median. It is high by at most a quarter, up to 18 minutes.
func (u PluginUsage) Latency(fraction float64) time.Duration {
	return u.latency.Nth(max(1, int64(math.Ceil(min(fraction, 1)*float64(u.Calls)))))
}

func publishStatus(s server.Status) PluginStatus {
	u := &s.Usage
	return PluginStatus{
		Name: s.Name, Hash: s.Hash, Version: s.Version,
		Instances: s.Instances, Running: s.Running, Queued: s.Queued, QuarantinedUntil: s.QuarantinedUntil,
		Scopes: slices.Clone(s.Placement.Scopes), AllScopes: s.Placement.AllScopes, Required: s.Placement.Required, Rank: s.Placement.Rank,
		Usage: PluginUsage{
			Calls: u.Calls, Failures: publishCounts(u.Failures), Refusals: publishCounts(u.Refusals),
			Fuel: u.Fuel, HostCalls: u.HostCalls, Allocated: u.Allocated, Output: u.Output, Recording: u.Recording,
			Memory: u.Memory, PeakMemory: u.PeakMemory, Busy: u.Busy, Waited: u.Waited, latency: u.Latency,
		},
	}
}

func publishCounts(counts map[diag.Code]int64) map[Code]int64 {
	if counts == nil {
		return nil
	}
	public := make(map[Code]int64, len(counts))
	for code, n := range counts {
		public[Code(code)] = n
	}
	return public
}
