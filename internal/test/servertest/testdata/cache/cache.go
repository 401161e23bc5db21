// Package cache is a small service: a ticker expires entries while calls that overlap replace them.
//
//cordon:concurrent
package cache

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/cordon/cordon/internal/test/servertest/town"
	"github.com/cordon/cordon/kernel"
)

type entry struct {
	value string
	used  int // the call that last did
}

var (
	entries              = map[string]*entry{}
	calls, misses, ticks int
)

// lifetime is in calls, so that the heap's size does not depend on the machine's speed.
const lifetime = 20_000

//cordon:start
func Start() {
	go func() {
		for range time.Tick(20 * time.Millisecond) {
			ticks++
			for key, e := range entries {
				if calls-e.used > lifetime {
					delete(entries, key)
				}
			}
		}
	}()
}

// Get returns the length of a key's value. Every sixteenth miss waits for the host.
func Get(ctx context.Context, n int) (int, error) {
	calls++
	key := "key-" + strconv.Itoa(n)
	e := entries[key]
	if e == nil {
		misses++
		if misses%16 == 0 {
			if err := kernel.Host[town.Vault](ctx).Fetch(ctx, "0s"); err != nil {
				return 0, err
			}
		}
		e = &entry{value: strings.Repeat("v", n%500)}
		entries[key] = e
	}
	e.used = calls
	return len(e.value), nil
}

func Stats() (int, int) { return calls, ticks }
