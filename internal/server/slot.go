package server

import "slices"

// The caller of each of these holds the tenant's mutex.

// hasRoom reports whether take may follow.
func (v *version) hasRoom() bool {
	if v.seats < v.config.Concurrency {
		return true
	}
	v.joined = v.joinable() // an instance can end at any moment, so take must not look again
	return v.joined != nil
}

// joinable returns the shared worker with the fewest jobs, if any can take another. One that lacks
// the latest settings takes none while it has calls that do not linger, and then one to give it them.
func (v *version) joinable() (best *worker) {
	for _, w := range v.shared {
		ready := w.settings == v.settings.Load() || w.jobs == w.lingering
		if ready && w.jobs < v.overlap && w.in.Err() == nil && (best == nil || w.jobs < best.jobs) {
			best = w
		}
	}
	return best
}

// take returns a slot.
func (v *version) take() slot {
	if v.seats < v.config.Concurrency {
		return v.takeIdle(len(v.idle) - 1)
	}
	w := v.joined
	v.joined = nil
	s := v.join(w)
	if s.configures = w.settings != v.settings.Load() && w.jobs == w.lingering+1; s.configures {
		v.configuring++
	}
	return s
}

// join returns a slot with a shared worker.
func (v *version) join(w *worker) slot {
	v.running++
	w.jobs++
	return slot{version: v, worker: w, shared: w}
}

func (s *slot) endConfiguring() {
	if s.configures {
		s.configures = false
		s.version.configuring--
	}
}

// takeIdle returns a slot with an idle worker, or for -1 with none.
func (v *version) takeIdle(i int) slot {
	v.running++
	v.seats++
	s := slot{version: v}
	if i < 0 {
		return s
	}
	s.worker = v.idle[i]
	v.idle = slices.Delete(v.idle, i, i+1)
	if s.worker.settings == v.settings.Load() {
		s.share()
	} else {
		s.configures = v.overlap > 1
		if s.configures {
			v.configuring++
		}
	}
	return s
}

// share lets other calls use the slot's worker, if the plugin's calls overlap.
func (s *slot) share() {
	if v := s.version; v.overlap > 1 {
		s.endConfiguring()
		s.shared, s.worker.jobs = s.worker, 1
		v.shared = append(v.shared, s.worker)
	}
}

// free gives the slot back.
func (s *slot) free() {
	v := s.version
	v.running--
	s.endConfiguring()
	v.signal()
	if w := s.shared; w != nil {
		w.jobs--
		// Calls that linger must not keep a lost instance from being replaced.
		i := slices.Index(v.shared, w)
		if i < 0 || w.jobs > 0 && !w.lost {
			return
		}
		v.shared = slices.Delete(v.shared, i, i+1)
	}
	v.seats--
	if w := s.worker; w != nil && !w.lost {
		v.idle = append(v.idle, w)
		v.due = v.due || w.due
	}
}
