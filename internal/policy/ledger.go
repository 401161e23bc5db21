package policy

import (
	"slices"
	"sync"
	"sync/atomic"
)

// A Ledger holds what the host has revoked from a plugin, and what the plugin has
// used of its quotas. On a server all versions under one name share it.
type Ledger struct {
	revoked atomic.Pointer[[]string] // patterns; replaced whole, under mu

	mu     sync.Mutex
	quotas map[string]*quota // by the capability that the grant names
}

// Revoke takes back a capability, which may end in a wildcard. The error is for a malformed name.
func (l *Ledger) Revoke(pattern string) error {
	if err := checkPattern(pattern); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	var patterns []string
	if old := l.revoked.Load(); old != nil {
		patterns = slices.Clip(*old)
	}
	if !slices.Contains(patterns, pattern) {
		patterns = append(patterns, pattern)
		l.revoked.Store(&patterns)
	}
	return nil
}

func (l *Ledger) isRevoked(capability string) bool {
	patterns := l.revoked.Load()
	return patterns != nil && slices.ContainsFunc(*patterns, func(pattern string) bool { return covers(pattern, capability) })
}

// quotaOf returns the count of calls under a grant.
func (l *Ledger) quotaOf(g *Grant) *quota {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.quotas == nil {
		l.quotas = map[string]*quota{}
	}
	if l.quotas[g.Capability] == nil {
		l.quotas[g.Capability] = new(quota)
	}
	return l.quotas[g.Capability]
}

// A quota counts the calls that a grant has allowed.
type quota struct{ used atomic.Int64 }

// take counts one more call, unless there have been so many.
func (q *quota) take(most int64) bool {
	for {
		used := q.used.Load()
		if used >= most {
			return false
		}
		if q.used.CompareAndSwap(used, used+1) {
			return true
		}
	}
}
