package code

import (
	"bytes"
	"container/list"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/cordon/cordon/internal/code/diskcache"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/rules"
	"github.com/cordon/cordon/internal/verify"
)

const (
	dirSize = 1 << 30
	// entryWeight is what an entry holds whatever its package: itself, its keys, and a few plans of calls.
	entryWeight = 2 << 10
)

// Stats describes a cache. The public CacheStats describes its fields.
type Stats struct {
	Hits, Misses           int64
	Compilations, Restored int64
	Packages               int
}

// Stats returns the counts so far.
func (c *Cache) Stats() Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	stats := c.stats
	stats.Packages = len(c.entries)
	return stats
}

type cacheKey struct {
	sum     [sha256.Size]byte
	options engine.Options
}

// A Cache holds every Code in use, and the most recently used of the rest.
type Cache struct {
	rules *rules.Set
	dir   *diskcache.Dir // nil if there is none
	queue loadQueue
	// latest saves decoding a package twice. There is only one, since it takes many times its file's size.
	latest atomic.Pointer[verified]

	mu             sync.Mutex
	entries        map[cacheKey]*Code
	idle           list.List // least recently used first
	idleSize, room int64
	closed         bool
	stats          Stats
}

type verified struct {
	code   *Code
	kernel *ir.Kernel
}

// NewCache returns a cache that verifies by some rules, and keeps room bytes of what
// is not in use. Unless dir is empty, it also keeps native code in that directory.
func NewCache(room int64, set *rules.Set, dir string) (*Cache, *diag.Error) {
	c := &Cache{rules: set, queue: newLoadQueue(), entries: map[cacheKey]*Code{}, room: room}
	if dir == "" {
		return c, nil
	}
	var err error
	if c.dir, err = diskcache.Open(dir, dirSize); err != nil {
		return nil, diag.WithCause(diag.Errorf(diag.HostConfig, "the cache's directory cannot be used: %v", err).
			Fix("choose one that only this user can write to, and likewise its parents"), err)
	}
	return c, nil
}

// Digest returns the SHA-256 of a file, in hexadecimal.
func Digest(pkg []byte) string {
	sum := sha256.Sum256(pkg)
	return hex.EncodeToString(sum[:])
}

// Get returns the verified form of an unsigned package whose digest is hash. The caller must release it.
func (c *Cache) Get(ctx context.Context, pkg []byte, hash string, opts engine.Options) (*Code, error) {
	key := cacheKey{sha256.Sum256(fmt.Append(nil, verify.Version, c.rules.Hash(), hash)), opts}
	c.mu.Lock()
	if c.closed {
		c.mu.Unlock()
		return nil, diag.Closed("host")
	}
	e := c.entries[key]
	if e == nil {
		e = &Code{key: key, hash: hash, verifying: make(semaphore, 1), compiling: make(semaphore, 1)}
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
		c.Release(e)
		return nil, err
	}
	return e, nil
}

func (c *Cache) verify(ctx context.Context, e *Code, pkg []byte) error {
	// The bytes are the caller's, and have waited for a place since their hash and signatures were checked.
	if pkg = bytes.Clone(pkg); Digest(pkg) != e.hash {
		return diag.List{diag.Errorf(diag.PackageFormat, "the package changed while it was being loaded").Fix("load a copy that nothing else writes to")}
	}
	f, err := verify.File(ctx, pkg, c.rules)
	if err != nil {
		return err
	}
	k := f.Kernel
	c.latest.Store(&verified{e, k.Fork()})
	k.DropCode()
	f.Manifest = nil // it is derived again when asked for, and would not be weighed
	e.file, e.decoded, e.kernel, e.layouts = pkg, f, k, layout.New(k)
	tables := k.Footprint() + e.layouts.Footprint()
	spare := tables / 4 // the decoder's pools and Go's allocator round sizes up
	c.weigh(e, entryWeight+cap(e.file)+tables+spare)
	return nil
}

// Compile makes sure that e has its program.
//
// The last step cannot be interrupted, so it has a goroutine of its own. If the
// caller leaves, that keeps its place in the queue, and its result serves later loads.
func (c *Cache) Compile(ctx context.Context, e *Code) error {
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
	c.Retain(e)
	done := make(chan error, 1)
	go func() {
		err := c.finish(e, lowered)
		place.release()
		e.compiling.release()
		c.Release(e)
		done <- err
	}()
	ended := ctx.Done()
	select {
	case err = <-done:
	case <-ended:
	}
	// If both have happened, chance does not choose.
	select {
	case <-ended:
		return diag.Canceled(ctx)
	default:
		return err
	}
}

func (c *Cache) lower(ctx context.Context, e *Code) (lowered *engine.Lowered, err error) {
	err = c.queue[classOfFile(len(e.file))].run(ctx, func() error {
		k, err := c.takeBodies(e), error(nil)
		if k == nil {
			k, err = e.decoded.WithBodies(ctx)
		}
		if err == nil {
			k.Types = e.kernel.Types // with the room to spare, which no other program has
			lowered, err = engine.Lower(ctx, k, e.key.options)
		}
		return err
	})
	if err != nil && ctx.Err() == nil {
		c.settle(e, &c.stats.Compilations, err)
	}
	return lowered, err
}

// takeBodies returns e's whole kernel if that is still there, and forgets it.
func (c *Cache) takeBodies(e *Code) *ir.Kernel {
	if v := c.latest.Load(); v != nil && v.code == e && c.latest.CompareAndSwap(v, nil) {
		return v.kernel
	}
	return nil
}

// finish gives e its program, from the directory if that has the native code.
func (c *Cache) finish(e *Code, lowered *engine.Lowered) (err error) {
	compile := func(dir string) (err error) {
		e.program, err = lowered.Compile(dir)
		return err
	}
	var restored bool
	if c.dir != nil && !lowered.Lazy() {
		restored, err = c.dir.Use(e.key.sum, compile)
	} else {
		err = compile("")
	}
	if err == nil {
		c.weigh(e, e.program.Footprint())
		e.codeWeight = e.program.CodeFootprint()
	}
	if restored {
		c.settle(e, &c.stats.Restored, err)
	} else {
		c.settle(e, &c.stats.Compilations, err)
	}
	return err
}

// settle counts an attempt to compile e, and notes how it ended.
func (c *Cache) settle(e *Code, attempts *int64, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	*attempts++
	e.refused = err != nil
}

// weigh adds to the weight of an entry that is in use.
func (c *Cache) weigh(e *Code, bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e.weight += int64(bytes)
}

func (c *Cache) count(n *int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	*n++
}

// Retain adds a user of e, who must release it.
func (c *Cache) Retain(e *Code) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.retainLocked(e)
}

func (c *Cache) retainLocked(e *Code) {
	e.refs++
	if e.idle != nil {
		c.idle.Remove(e.idle)
		c.idleSize -= e.weight
		e.idle = nil
	}
}

// Release ends one use of e.
func (c *Cache) Release(e *Code) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.refs--; e.refs == 0 {
		c.takeBodies(e)
		e.reweigh()
	}
	switch {
	case e.refs > 0:
	case e.kernel == nil || e.refused || e.weight > c.room:
		c.drop(e)
	default:
		e.idle = c.idle.PushBack(e)
		c.idleSize += e.weight
		c.trim()
	}
}

// reweigh counts the functions that have been compiled since it was last done. Nothing may be using e.
func (e *Code) reweigh() {
	if e.program != nil {
		now := e.program.CodeFootprint()
		e.weight, e.codeWeight = e.weight+int64(now-e.codeWeight), now
	}
}

func (c *Cache) trim() {
	for c.idleSize > c.room {
		e := c.idle.Remove(c.idle.Front()).(*Code)
		c.idleSize -= e.weight
		c.drop(e)
	}
}

func (c *Cache) drop(e *Code) {
	delete(c.entries, e.key)
	if e.program != nil {
		_ = e.program.Close() // nothing can be done about code that will not unmap
	}
}

// Close drops each entry as soon as nothing uses it.
func (c *Cache) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed, c.room = true, 0
	c.trim()
}
