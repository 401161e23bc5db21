package server

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/diag"
)

// At the ceiling, the other instances first give back what they can. If that is too little, the
// request is refused, and its instance makes do or collects. If it cannot, the loss falls
// on a plugin that is over its share, an equal part of the ceiling: that one itself, or else the largest.

const (
	// evictionWait bounds how long a request waits for the instances of a plugin that is over its share.
	evictionWait = 500 * time.Millisecond
	// squeezeRest is how many times as long as it took the others are then left in peace, unless a request is urgent.
	squeezeRest = 9
)

func (w *worker) urge() { w.urgent = true }

// reserve counts more memory against the ceiling. The caller is inside the worker's instance, and holds no mutex.
func (w *worker) reserve(size uint64) *diag.Error {
	bytes, urgent, s := int64(size), w.urgent, w.version.tenant.server
	w.urgent = false
	if w.tryReserve(bytes) || w.squeezeOthers(bytes, urgent) || urgent && w.claimShare(bytes) {
		return nil
	}
	return s.memoryError("the server has no room for %s more within its ceiling of %s", bytes)
}

// spare reports whether an urgent request would be met now.
func (w *worker) spare(size uint64) bool {
	bytes, t, s := int64(size), w.version.tenant, w.version.tenant.server
	if bytes <= s.ceiling-s.memory.Load() || t.memory.Load()+bytes <= s.ceiling/int64(max(len(s.tenants()), 1)) {
		return true
	}
	if !w.squeezeOthers(bytes, true) {
		return false
	}
	w.unreserve(size)
	return true
}

func (s *Server) memoryError(format string, bytes int64) *diag.Error {
	return diag.Errorf(diag.ServerMemory, format, bytesize.Format(bytes), bytesize.Format(s.ceiling)).
		Fix("lower the plugins' memory limits, or raise it with WithMemoryCeiling")
}

func (w *worker) tryReserve(bytes int64) bool {
	t, s := w.version.tenant, w.version.tenant.server
	for {
		used := s.memory.Load()
		if bytes > s.ceiling-used {
			return false
		}
		if s.memory.CompareAndSwap(used, used+bytes) {
			break
		}
	}
	w.memory.Add(bytes)
	now := t.memory.Add(bytes)
	for peak := t.peak.Load(); now > peak && !t.peak.CompareAndSwap(peak, now); {
		peak = t.peak.Load()
	}
	return true
}

func (w *worker) unreserve(size uint64) {
	t := w.version.tenant
	t.server.memory.Add(-int64(size))
	t.memory.Add(-int64(size))
	w.memory.Add(-int64(size)) // last, since an eviction waits for it
}

// A squeezeClock keeps a plugin that lives at the ceiling from having the others collect all the time.
type squeezeClock struct {
	mu   sync.Mutex
	next time.Time
}

func (c *squeezeClock) allows(now time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !now.Before(c.next)
}

func (c *squeezeClock) took(since time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.next = time.Now().Add(squeezeRest * time.Since(since))
}

// squeezeOthers compacts the instances that are not running, largest first, until it can reserve the bytes.
func (w *worker) squeezeOthers(bytes int64, urgent bool) bool {
	s, start := w.version.tenant.server, time.Now()
	if !urgent && !s.squeezed.allows(start) {
		return false
	}
	defer s.squeezed.took(start)
	for _, other := range largestFirst(s.tenants()...) {
		other.in.TryCompact()
		if w.tryReserve(bytes) {
			return true
		}
	}
	return false
}

// largestFirst returns the workers of some tenants.
func largestFirst(tenants ...*tenant) (workers []*worker) {
	sizes := map[*worker]int64{} // they change meanwhile
	for _, t := range tenants {
		t.mu.Lock()
		for _, v := range t.versions {
			for _, w := range v.workers {
				workers, sizes[w] = append(workers, w), w.memory.Load()
			}
		}
		t.mu.Unlock()
	}
	slices.SortFunc(workers, func(a, b *worker) int { return cmp.Compare(sizes[b], sizes[a]) })
	return workers
}

// claimShare reserves bytes that are within the plugin's share, at the cost of those that are over theirs.
func (w *worker) claimShare(bytes int64) bool {
	t, s := w.version.tenant, w.version.tenant.server
	for deadline := time.Now().Add(evictionWait); time.Now().Before(deadline); {
		tenants := s.tenants()
		if len(tenants) == 0 {
			return false
		}
		share := s.ceiling / int64(len(tenants))
		largest := slices.MaxFunc(tenants, func(a, b *tenant) int { return cmp.Compare(a.memory.Load(), b.memory.Load()) })
		workers := largestFirst(largest)
		if t.memory.Load()+bytes > share || largest.memory.Load() <= share || len(workers) == 0 {
			return w.tryReserve(bytes)
		}
		// One that was running has not been compacted, and may be over its share only by garbage.
		patience, cancel := context.WithTimeout(context.Background(), time.Until(deadline)/2)
		for _, other := range workers {
			other.in.Compact(patience)
		}
		cancel()
		if w.tryReserve(bytes) {
			return true
		}
		if largest.memory.Load() > share {
			victim := slices.MaxFunc(workers, func(a, b *worker) int { return cmp.Compare(a.memory.Load(), b.memory.Load()) })
			victim.evict(s.memoryError("another plugin needed memory, and this one had more than its share of %s within the server's ceiling of %s", share), deadline)
			if w.tryReserve(bytes) {
				return true
			}
		}
	}
	return false
}

// evict finishes a worker's instance, and waits until a deadline for its memory.
func (w *worker) evict(err *diag.Error, deadline time.Time) {
	const poll = time.Millisecond
	w.in.Evict(err)
	// A job that has it sees to the loss, unless it was just about to give it back.
	for w.loseIfIdle(); w.memory.Load() > 0 && time.Now().Before(deadline); w.loseIfIdle() {
		time.Sleep(poll)
	}
}

// loseIfIdle starts a job that finds the worker's instance finished, unless another job will.
// While versions change, it only frees the instance.
func (w *worker) loseIfIdle() {
	v, t := w.version, w.version.tenant
	t.mu.Lock()
	defer t.mu.Unlock()
	if v.retiring { // it is about to discard them all
		return
	}
	// A change uses the idle list without the mutex, and expects to find finished instances in it.
	if v != t.current || t.paused {
		if !w.freeing {
			w.freeing = true
			go v.discard(w)
		}
		return
	}
	// A job that lingers may be busy with its peer, and not look for hours.
	i, lingers := slices.Index(v.idle, w), w.jobs > 0 && w.jobs == w.lingering && !w.lost
	if i < 0 && !lingers || t.server.gate.enter(context.Background()) != nil {
		return
	}
	j := &job{tenant: t, start: time.Now()}
	if lingers {
		j.slot = v.join(w)
	} else {
		j.slot = v.takeIdle(i)
	}
	go func() {
		defer j.End(w.in.Err())
		j.parent = context.Background()
		j.observed = t.server.observe(j.parent, CallInfo{Plugin: t.name, Export: "(evicted)", Lifecycle: true})
	}()
}
