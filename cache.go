package cordon

import (
	"bytes"
	"container/list"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync"

	"github.com/cordon/cordon/internal/codecache"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/hook"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/rules"
	"github.com/cordon/cordon/internal/verify"
)

const (
	defaultCacheSize = 8 << 20
	cacheDirSize     = 1 << 30
	// minCacheWeight is what the smallest package counts as, since compiled code has a fixed cost.
	minCacheWeight = 16 << 10
	// A package whose lowered form is more than usualExpansion times its size counts as larger.
	usualExpansion = 8
)

// CacheStats describes a host's cache of verified and compiled packages.
type CacheStats struct {
	// Hits and Misses count the loads and inspections that found a package
	// verified, and those that had to verify it.
	Hits, Misses int64
	// Compilations counts the times that a package was compiled to native code,
	// and Restored the times that the cache's directory had that code instead.
	Compilations, Restored int64
	// Packages counts those held now, in use or not.
	Packages int
}

// CacheStats returns the counts so far.
func (h *Host) CacheStats() CacheStats {
	h.cache.mu.Lock()
	defer h.cache.mu.Unlock()
	stats := h.cache.stats
	stats.Packages = len(h.cache.entries)
	return stats
}

// A code is a verified package: all that plugins loaded from the same bytes share.
type code struct {
	key    cacheKey
	hash   string
	weight int64

	// The cache's mutex guards these.
	refs int
	idle *list.Element

	// busy is held to verify or compile. Each of these is set once, under it.
	busy    chan struct{}
	file    []byte // for recordings
	kernel  *ir.Kernel
	layouts *layout.Table
	program *engine.Program
	refused bool

	plans sync.Map // planKey to *plan
}

type cacheKey struct {
	sum     [sha256.Size]byte
	options engine.Options
}

// A cache holds every code in use, and the most recently used of the rest.
type cache struct {
	rules *rules.Set
	dir   *codecache.Dir // nil if there is none

	mu             sync.Mutex
	entries        map[cacheKey]*code
	idle           list.List // least recently used first
	idleSize, room int64
	closed         bool
	stats          CacheStats
}

func newCache(room int64, set *rules.Set, dir *codecache.Dir) *cache {
	return &cache{rules: set, dir: dir, entries: map[cacheKey]*code{}, room: room}
}

func openCacheDir(path string) (*codecache.Dir, *Error) {
	if path == "" {
		return nil, nil
	}
	dir, err := codecache.Open(path, cacheDirSize)
	if err != nil {
		return nil, causedBy(diag.Errorf(ErrHostConfig, "the cache's directory cannot be used: %v", err).Fix("choose one that only this user can write to"), err)
	}
	return dir, nil
}

func digest(pkg []byte) string {
	sum := sha256.Sum256(pkg)
	return hex.EncodeToString(sum[:])
}

// get returns the verified form of a package whose digest is hash. The caller must release it.
func (c *cache) get(ctx context.Context, pkg []byte, hash string) (*code, error) {
	key := cacheKey{sha256.Sum256(fmt.Append(nil, verify.Version, c.rules.Hash(), hash)), hook.From(ctx).Options}
	c.mu.Lock()
	if c.closed {
		c.mu.Unlock()
		return nil, errClosed("host")
	}
	e := c.entries[key]
	if e == nil {
		e = &code{key: key, hash: hash, weight: max(int64(len(pkg)), minCacheWeight), busy: make(chan struct{}, 1)}
		c.entries[key] = e
	}
	c.retainLocked(e)
	c.mu.Unlock()

	err := e.alone(ctx, func() error {
		if e.kernel != nil {
			c.count(&c.stats.Hits)
			return nil
		}
		c.count(&c.stats.Misses)
		k, _, err := verify.Package(pkg, c.rules)
		if err == nil {
			e.file, e.kernel, e.layouts = bytes.Clone(pkg), k, layout.New(k)
		}
		return err
	})
	if err != nil {
		c.release(e)
		return nil, err
	}
	return e, nil
}

// compile makes sure that e has its program.
func (c *cache) compile(ctx context.Context, e *code) error {
	return e.alone(ctx, func() error {
		if e.program != nil {
			return nil
		}
		compile := func(dir string) (err error) {
			options := e.key.options
			options.CodeDir = dir
			e.program, err = engine.Compile(ctx, e.kernel, options)
			return err
		}
		var restored bool
		var err error
		if c.dir != nil {
			restored, err = c.dir.Use(e.key.sum, compile)
		} else {
			err = compile("")
		}
		if err == nil {
			e.kernel.DropCode() // it is most of what a small plugin would hold
		}
		if err == nil {
			c.weigh(e, int64(e.program.Size()/usualExpansion))
		}
		if e.refused = err != nil; restored {
			c.count(&c.stats.Restored)
		} else {
			c.count(&c.stats.Compilations)
		}
		return err
	})
}

// alone runs work once no other load is working on e, so that it can use what they did.
func (e *code) alone(ctx context.Context, work func() error) error {
	if ctx.Err() != nil {
		return errCanceled(ctx)
	}
	select {
	case e.busy <- struct{}{}:
		defer func() { <-e.busy }()
		return work()
	case <-ctx.Done():
		return errCanceled(ctx)
	}
}

// weigh raises the weight of an entry that is in use.
func (c *cache) weigh(e *code, least int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e.weight = max(e.weight, least)
}

func (c *cache) count(n *int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	*n++
}

func (c *cache) retain(e *code) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.retainLocked(e)
}

func (c *cache) retainLocked(e *code) {
	if e.refs++; e.idle != nil {
		c.idle.Remove(e.idle)
		c.idleSize -= e.weight
		e.idle = nil
	}
}

func (c *cache) release(e *code) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch e.refs--; {
	case e.refs > 0:
	case e.kernel == nil || e.refused || e.weight > c.room:
		c.drop(e)
	default:
		e.idle = c.idle.PushBack(e)
		c.idleSize += e.weight
		c.trim()
	}
}

func (c *cache) trim() {
	for c.idleSize > c.room {
		e := c.idle.Remove(c.idle.Front()).(*code)
		c.idleSize -= e.weight
		c.drop(e)
	}
}

func (c *cache) drop(e *code) {
	delete(c.entries, e.key)
	if e.program != nil {
		_ = e.program.Close() // nothing can be done about code that will not unmap
	}
}

// close drops each entry as soon as nothing uses it.
func (c *cache) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed, c.room = true, 0
	c.trim()
}
