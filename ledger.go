package cordon

import (
	"slices"
	"sync"
	"sync/atomic"
)

// A ledger holds what the host has revoked from a plugin, and what the plugin has
// used of its quotas. On a server all versions under one name share it.
type ledger struct {
	revoked atomic.Pointer[[]string] // patterns; replaced whole, under mu

	mu     sync.Mutex
	quotas map[string]*quota // by the capability that the grant names
}

func (l *ledger) revoke(pattern string) {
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
}

func (l *ledger) isRevoked(capability string) bool {
	patterns := l.revoked.Load()
	return patterns != nil && slices.ContainsFunc(*patterns, func(pattern string) bool { return covers(pattern, capability) })
}

// quotaOf returns the count of calls under a grant.
func (l *ledger) quotaOf(g *grant) *quota {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.quotas == nil {
		l.quotas = map[string]*quota{}
	}
	if l.quotas[g.capability] == nil {
		l.quotas[g.capability] = new(quota)
	}
	return l.quotas[g.capability]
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
