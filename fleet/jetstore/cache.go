package jetstore

import (
	"container/list"
	"sync"
)

// What the structures around an item and an entry take, at most.
const (
	itemOverhead  = 512
	entryOverhead = 80
)

// A cacheKey names a page or a value, or with the zero ref the head that was seen last.
type cacheKey struct {
	space spaceID
	ref   ref
}

type cacheItem struct {
	key   cacheKey
	value any
	bytes int
}

// A cache keeps what was used most recently, up to a number of bytes.
type cache struct {
	most int

	mu    sync.Mutex
	bytes int
	items map[cacheKey]*list.Element
	order list.List // the latest is in front
}

func newCache(most int) *cache { return &cache{most: most, items: map[cacheKey]*list.Element{}} }

// weigh returns the memory of a message once it is decoded, which copies its keys.
func weigh(bytes int, entries []entry) int { return 2*bytes + entryOverhead*len(entries) }

func (c *cache) get(key cacheKey) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.items[key]
	if e == nil {
		return nil
	}
	c.order.MoveToFront(e)
	return e.Value.(cacheItem).value
}

// put declines an item that would push out much else.
func (c *cache) put(key cacheKey, value any, bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(key)
	if bytes += itemOverhead; bytes > c.most/8 {
		return
	}
	c.items[key] = c.order.PushFront(cacheItem{key, value, bytes})
	for c.bytes += bytes; c.bytes > c.most; {
		c.remove(c.order.Back().Value.(cacheItem).key)
	}
}

func (c *cache) drop(key cacheKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(key)
}

func (c *cache) remove(key cacheKey) {
	if e := c.items[key]; e != nil {
		c.bytes -= c.order.Remove(e).(cacheItem).bytes
		delete(c.items, key)
	}
}
