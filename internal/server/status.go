package server

import (
	"maps"
	"math/bits"
	"time"

	"github.com/cordon/cordon/internal/diag"
)

// Status describes a plugin at one moment. The public PluginStatus describes its fields.
type Status struct {
	Name, Hash                 string
	Version                    int
	Instances, Running, Queued int
	QuarantinedUntil           time.Time
	Placement                  Placement
	Usage                      Usage
}

// Usage is what a tenant has used. The public PluginUsage describes its fields.
type Usage struct {
	Calls                              int64
	Failures, Refusals                 map[diag.Code]int64
	Fuel, HostCalls, Allocated, Output int64
	Recording                          int64
	Memory, PeakMemory                 int64
	Busy, Waited                       time.Duration
	Latency                            Histogram
}

// A Histogram counts durations. It has four buckets for each power of two, up to 2^40 ns.
type Histogram [40 * 4]int64

func (h *Histogram) add(d time.Duration) {
	ns := uint64(min(max(d, 1), 1<<40-1))
	power := bits.Len64(ns) - 1
	h[power*4+int(ns<<2>>power&3)]++
}

// Nth returns the top of the bucket of the nth shortest duration, from 1, or 0 if there are fewer.
func (h *Histogram) Nth(n int64) time.Duration {
	for i, count := range h {
		n -= count
		if n <= 0 {
			return time.Duration(5+i%4) << (i / 4) >> 2
		}
	}
	return 0
}

func (u *Usage) count(r *Report) {
	codes := &u.Refusals
	if !r.Refused {
		codes = &u.Failures
		u.Calls++
		u.Busy += r.Elapsed - r.Waited
		u.Waited += r.Waited
		u.Latency.add(r.Elapsed)
	}
	if r.Err != nil {
		if *codes == nil {
			*codes = map[diag.Code]int64{}
		}
		(*codes)[diag.CodeOf(r.Err)]++
	}
}

func (s *Server) statusOf(name string) (_ Status, installed bool) {
	t, err := s.find(name)
	if err != nil {
		return Status{}, false
	}
	return t.status(), true
}

func (t *tenant) status() Status {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := Status{Name: t.name, Hash: t.current.plugin.Hash(), Version: t.installs, Queued: t.queue.Len(), Usage: t.usage}
	s.Placement = t.current.member.Load().Placement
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
