// Package fakestore is the store of a plugin's tests, in memory and with a clock of its own.
package fakestore

import (
	"sync"
	"time"

	"github.com/cordon/cordon/internal/kv"
)

// Key is the key under which a context holds a *Store.
type Key struct{}

// A Store is safe for concurrent use.
type Store struct {
	mu     sync.Mutex
	table  kv.Table
	now    int64
	limits kv.Limits
}

// New returns an empty store with the default limits.
func New(now time.Time) *Store { return &Store{now: kv.Nanos(now), limits: kv.Defaults()} }

// Use does some work on the data, and keeps its changes unless it fails.
func (s *Store) Use(work func(*kv.Space, kv.Limits) *kv.Failure) *kv.Failure {
	s.mu.Lock()
	defer s.mu.Unlock()
	space := kv.Open(&s.table, s.now)
	f := work(&space, s.limits)
	if f == nil {
		s.table.Apply(space.Changes())
	}
	return f
}

// Now returns the store's time.
func (s *Store) Now() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Unix(0, s.now).UTC()
}

// MoveTo sets the clock forward to a time, unless it is there already.
func (s *Store) MoveTo(now int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.now = max(s.now, now)
}

// SetQuota replaces the quotas.
func (s *Store) SetQuota(bytes, keys int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limits.Bytes, s.limits.Keys = bytes, keys
}
