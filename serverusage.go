package cordon

import (
	"maps"
	"math"
	"math/bits"
	"time"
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
	Usage            PluginUsage
}

// PluginUsage is what a plugin has used under its name, in all of its versions.
// No count ever falls, apart from Memory, and none is sampled.
type PluginUsage struct {
	// Calls counts the calls and events that had their turn, and Failures those of
	// them that ended in an error. Refusals counts those that never had it, or
	// whose arguments were refused.
	Calls              int64
	Failures, Refusals map[Code]int64
	// These include initialization, hooks and settings. Allocated and Output are bytes.
	Fuel, HostCalls, Allocated, Output int64
	// Memory is the size in bytes of its instances together, and PeakMemory the most that it has been.
	Memory, PeakMemory int64
	// Busy is the time that Calls ran for, and Waited the time that they were queued.
	Busy, Waited time.Duration

	latency [latencyBuckets]int64
}

// Latency has four buckets for each power of two, up to 2^40 ns.
const latencyBuckets = 40 * 4

// Latency returns the time within which a fraction of Calls ended, their wait
// included: 0.5 gives the median. It is high by at most a quarter, up to 18 minutes.
func (u PluginUsage) Latency(fraction float64) time.Duration {
	rank := max(1, int64(math.Ceil(min(fraction, 1)*float64(u.Calls))))
	for i, n := range u.latency {
		if rank -= n; rank <= 0 {
			return time.Duration(5+i%4) << (i / 4) >> 2
		}
	}
	return 0
}

func (u *PluginUsage) count(r *CallReport) {
	codes := &u.Refusals
	if !r.Refused {
		codes = &u.Failures
		u.Calls++
		u.Busy += r.Elapsed - r.Waited
		u.Waited += r.Waited
		ns := uint64(min(max(r.Elapsed, 1), 1<<40-1))
		power := bits.Len64(ns) - 1
		u.latency[power*4+int(ns<<2>>power&3)]++
	}
	if r.Err != nil {
		if *codes == nil {
			*codes = map[Code]int64{}
		}
		(*codes)[CodeOf(r.Err)]++
	}
}

// add counts another run. Memory is the largest of them.
func (u *Usage) add(more Usage) {
	u.Fuel += more.Fuel
	u.HostCalls += more.HostCalls
	u.Allocated += more.Allocated
	u.Output += more.Output
	u.Memory = max(u.Memory, more.Memory)
}

func (t *tenant) status() PluginStatus {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := PluginStatus{Name: t.name, Hash: t.current.plugin.code.hash, Version: t.installs, Queued: len(t.queue), Usage: t.usage}
	for _, v := range t.versions {
		s.Instances += len(v.workers)
		s.Running += v.running
	}
	if until := t.current.health.until; time.Now().Before(until) {
		s.QuarantinedUntil = until
	}
	u := &s.Usage
	u.Failures, u.Refusals = maps.Clone(u.Failures), maps.Clone(u.Refusals)
	u.Memory = t.memory.Load()
	u.PeakMemory = max(t.peak.Load(), u.Memory)
	return s
}
