package server

import (
	"maps"
	"reflect"
	"slices"
	"sync"
)

// A claim says that a plugin came from a source. It outlasts the call of Follow.
type claim struct {
	follower *follower
	// These are digests. Those of the settings and the terms are empty if the source had none.
	hash, settings, terms string
	// pkg is kept for a new policy, since the source may by then have only a package that is rejected.
	pkg []byte
}

// A claimTable holds a server's claims, by the name of the plugin.
type claimTable struct {
	mu     sync.Mutex
	claims map[string]claim
}

func (t *claimTable) lookup(name string) claim {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.claims[name]
}

func (t *claimTable) record(name string, c claim) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.claims == nil {
		t.claims = map[string]claim{}
	}
	t.claims[name] = c
}

// forget drops a claim, unless another follower has taken it.
func (t *claimTable) forget(name string, f *follower) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.claims[name].follower == f {
		delete(t.claims, name)
	}
}

// inherit gives a follower the claims that others made for the same source, and
// returns their names. It drops those of plugins that the host has since replaced or removed.
func (t *claimTable) inherit(f *follower) (names []string) {
	if !reflect.ValueOf(f.source.Identity).Comparable() {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(t.claims)) {
		c := t.claims[name]
		if c.follower.source.Identity != f.source.Identity {
			continue
		}
		if status, _ := f.server.statusOf(name); status.Hash != c.hash {
			delete(t.claims, name)
			continue
		}
		c.follower = f
		t.claims[name] = c
		names = append(names, name)
	}
	return names
}
