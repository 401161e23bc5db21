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
	// entryWeight is what an entry holds whatever its package: itself, its keys, and a few plans of calls.
	entryWeight = 2 << 10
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
	key  cacheKey
	hash string

	// The cache's mutex guards these.
	refs    int
	idle    *list.Element
	weight  int64 // bytes of memory
	refused bool

	// Each of these is set once, in the one place of verifying.
	verifying semaphore
	file      []byte // for recordings
	decoded   *ir.File
	kernel    *ir.Kernel // without the bodies of functions, which take many times the file's size
	layouts   *layout.Table

	// The program is set once, in the one place of compiling.
	compiling semaphore
	program   *engine.Program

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
	queue loadQueue

	mu             sync.Mutex
	entries        map[cacheKey]*code
	idle           list.List // least recently used first
	idleSize, room int64
	closed         bool
	stats          CacheStats
}

func newCache(room int64, set *rules.Set, dir *codecache.Dir) *cache {
	return &cache{rules: set, dir: dir, queue: newLoadQueue(), entries: map[cacheKey]*code{}, room: room}
}

func openCacheDir(path string) (*codecache.Dir, *Error) {
	if path == "" {
		return nil, nil
	}
	dir, err := codecache.Open(path, cacheDirSize)
	if err != nil {
		return nil, causedBy(diag.Errorf(ErrHostConfig, "the cache's directory cannot be used: %v", err).Fix("choose one that only this user can write to, and likewise its parents"), err)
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
		e = &code{key: key, hash: hash, verifying: make(semaphore, 1), compiling: make(semaphore, 1)}
		c.entries[key] = e
	}
	c.retainLocked(e)
	c.mu.Unlock()

	// A load that is canceled leaves the work to the next one that waits.
	err := e.verifying.run(ctx, func() error {
		if e.kernel != nil {
			c.count(&c.stats.Hits)
			return nil
		}
		c.count(&c.stats.Misses)
		return c.queue[classOfFile(len(pkg))].run(ctx, func() error { return c.verify(ctx, e, pkg) })
	})
	if err != nil {
		c.release(e)
		return nil, err
	}
	return e, nil
}

func (c *cache) verify(ctx context.Context, e *code, pkg []byte) error {
	f, err := verify.File(ctx, pkg, c.rules)
	if err != nil {
		return err
	}
	k := f.Kernel
	k.DropCode()
	f.Manifest = nil // it is derived again when asked for, and would not be weighed
	e.file, e.decoded, e.kernel, e.layouts = bytes.Clone(pkg), f, k, layout.New(k)
	const copies = 2 // the file, and the kernel's text
	tables := k.Footprint() + e.layouts.Footprint()
	spare := tables / 4 // the decoder's pools and Go's allocator round sizes up
	c.weigh(e, entryWeight+copies*cap(e.file)+tables+spare)
	return nil
}

// compile makes sure that e has its program.
//
// The last step cannot be interrupted, so it has a goroutine of its own. If the
// caller leaves, that keeps its place in the queue, and its result serves later loads.
func (c *cache) compile(ctx context.Context, e *code) error {
	if err := e.compiling.acquire(ctx); err != nil {
		return err
	}
	started := false
	defer func() {
		if !started {
			e.compiling.release()
		}
	}()
	if e.program != nil {
		return nil
	}
	lowered, err := c.lower(ctx, e)
	if err != nil {
		return err
	}
	place := c.queue[classOfWork(lowered.Work())]
	if err := place.acquire(ctx); err != nil {
		return err
	}
	started = true
	c.retain(e)
	done := make(chan error, 1)
	go func() {
		err := c.finish(e, lowered)
		place.release()
		e.compiling.release()
		c.release(e)
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return errCanceled(ctx)
	}
}

func (c *cache) lower(ctx context.Context, e *code) (lowered *engine.Lowered, err error) {
	err = c.queue[classOfFile(len(e.file))].run(ctx, func() error {
		k, err := e.decoded.WithBodies(ctx)
		if err == nil {
			lowered, err = engine.Lower(ctx, k, e.key.options)
		}
		return err
	})
	if err != nil && ctx.Err() == nil {
		c.settle(e, &c.stats.Compilations, err)
	}
	return lowered, err
}

// finish gives e its program, from the directory if that has the native code.
func (c *cache) finish(e *code, lowered *engine.Lowered) (err error) {
	compile := func(dir string) (err error) {
		e.program, err = lowered.Compile(dir)
		return err
	}
	var restored bool
	if c.dir != nil {
		restored, err = c.dir.Use(e.key.sum, compile)
	} else {
		err = compile("")
	}
	if err == nil {
		c.weigh(e, e.program.Footprint())
	}
	if restored {
		c.settle(e, &c.stats.Restored, err)
	} else {
		c.settle(e, &c.stats.Compilations, err)
	}
	return err
}

// settle counts an attempt to compile e, and notes how it ended.
func (c *cache) settle(e *code, attempts *int64, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	*attempts++
	e.refused = err != nil
}

// weigh adds to the weight of an entry that is in use.
func (c *cache) weigh(e *code, bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e.weight += int64(bytes)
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
