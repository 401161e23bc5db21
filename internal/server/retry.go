package server

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/sandbox"
)

const (
	// The first and the longest wait before a rejected change is tried again.
	firstRetry, longestRetry = time.Second, 5 * time.Minute
	// A change that waits for another plugin is reported once its source has been still for a lull, or after longestSilence.
	lull, longestSilence = 3 * time.Second, 30 * time.Second
)

// A retry is a rejected change that waits to be tried again.
type retry struct {
	order
	wait  time.Duration
	timer *time.Timer
	// code is that of the last rejection that was reported. Since is when the first was, reported or not.
	code  diag.Code
	since time.Time
	// unfit is the member that it would have been, if other plugins stood in its way.
	unfit *member
	// These are the plugin's at that time. Others mean that the host has stepped in.
	hash    string
	version int
	absent  bool
}

// errOverruled ends a retry, without a report.
var errOverruled = errors.New("the host has changed the plugin")

// end waits for a retry that is under way, and drops the others.
func (f *follower) end() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, r := range f.retries {
		r.timer.Stop()
	}
	f.retries = nil
}

// The caller of the rest holds f.mu.

func (f *follower) dropRetry(name string) {
	if r := f.retries[name]; r != nil {
		r.timer.Stop()
		delete(f.retries, name)
	}
}

// attempt makes a change, or else reports it and plans a retry. A retry that
// fails as the last attempt did is not reported again.
func (f *follower) attempt(o order, last *retry) {
	if f.retries == nil || f.stopping() {
		return
	}
	before, _ := f.server.statusOf(o.Name)
	f.dismissed = false
	err := f.apply(o)
	if err == nil {
		delete(f.rejected, o.Name)
		o.Outcome(nil)
		return
	}
	if f.stopping() || errors.Is(err, errOverruled) {
		return
	}
	f.imposeAlone(o)
	status, _ := f.server.statusOf(o.Name)
	status.Name = o.Name
	overruled := f.isOverruled(o, err, before, status)
	absent := !overruled && f.noteAbsence(o)
	if o.Err == nil && mayPass(err) && !overruled {
		r := f.planRetry(o, last, err)
		r.hash, r.version, r.absent = status.Hash, status.Version, absent
		// The source may be about to report the plugin that this one waits for.
		if last == nil && r.unfit != nil {
			r.code = ""
			return
		}
	}
	f.narrow(o)
	if last == nil || last.code != diag.CodeOf(err) {
		f.server.notify(Notice{Kind: Rejected, Status: status, Err: err})
	}
	o.Outcome(err)
}

// isOverruled reports whether the host uninstalled or replaced a plugin while a change to it was failing.
// The host then has the last word, as it does between two attempts.
func (f *follower) isOverruled(o order, err error, before, after Status) bool {
	if diag.CodeOf(err) == diag.ServerUnknown && !errors.Is(err, o.Err) {
		return true
	}
	return after.Hash != before.Hash && after.Hash != sandbox.Hash(o.Package) && !f.dismissed
}

func (f *follower) planRetry(o order, last *retry, err error) *retry {
	r := &retry{order: o, wait: firstRetry, code: diag.CodeOf(err), since: time.Now()}
	if cause, ok := errors.AsType[miswiring](err); ok {
		r.unfit = cause.member
	}
	if last == nil {
		// The source may use its buffers again.
		r.Package, r.Settings = slices.Clone(o.Package), slices.Clone(o.Settings)
	} else {
		r.wait = min(2*last.wait, longestRetry)
	}
	r.timer = time.AfterFunc(r.wait, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		switch {
		case f.retries[o.Name] != r:
		case r.code == "" && time.Since(f.received) < lull && time.Since(r.since) < longestSilence:
			r.timer.Reset(firstRetry)
			f.repeatWired()
		default:
			f.repeat(r)
			f.repeatWired()
		}
	})
	f.retries[o.Name] = r
	return r
}

func (f *follower) repeat(r *retry) {
	f.dropRetry(r.Name)
	s := f.server
	s.mu.RLock()
	withdrawn := r.absent && s.absent[r.Name] == nil
	s.mu.RUnlock()
	// A change applies its options in its turn, so this also sees one of the host's that is under way now.
	o := r.order
	o.unchanged = func(*Config) error {
		if status, _ := s.statusOf(r.Name); status.Hash != r.hash || status.Version != r.version {
			return errOverruled
		}
		return nil
	}
	if o.unchanged(nil) == nil && !withdrawn {
		f.attempt(o, r)
	}
}

// repeatWired makes the changes that were waiting for other plugins and need wait no longer.
func (f *follower) repeatWired() {
	for progress := true; progress; {
		progress = false
		for _, name := range slices.Sorted(maps.Keys(f.retries)) {
			if r := f.retries[name]; r.unfit != nil && f.server.tryWiring(r.unfit) == nil {
				f.repeat(r)
				progress = progress || f.retries[name] == nil
			}
		}
	}
}

// mayPass reports whether the same change could succeed later. Settings could,
// since a plugin may ask a binding about them.
func mayPass(err error) bool {
	code := diag.CodeOf(err)
	family, _, _ := strings.Cut(string(code), ".")
	switch family {
	case "package", "verify", "link", "policy", "host":
		return false
	}
	return code != diag.CallArgument && code != diag.CallClosed
}
