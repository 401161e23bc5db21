package programs

import (
	"container/list"
	"math/rand/v2"
	"strconv"
	"sync"
)

// An lru keeps the entries that were used most recently.
type lru struct {
	mu       sync.Mutex
	capacity int
	order    *list.List
	index    map[string]*list.Element
}

type entry struct {
	key   string
	value int
}

// LRU looks up n keys, some more popular than others, in a cache of 1,000, and sums the values that it finds.
func LRU(n int) int {
	cache := &lru{capacity: 1000, order: list.New(), index: map[string]*list.Element{}}
	random := rand.New(rand.NewPCG(1, 2))
	sum := 0
	for i := range n {
		key := "user:" + strconv.Itoa(random.IntN(1+random.IntN(4000)))
		if value, ok := cache.get(key); ok {
			sum += value
		} else {
			cache.put(key, i)
		}
	}
	return sum + cache.order.Len()
}

func (c *lru) get(key string) (int, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, ok := c.index[key]
	if !ok {
		return 0, false
	}
	c.order.MoveToFront(e)
	return e.Value.(*entry).value, true
}

// put adds a key that is not in the cache.
func (c *lru) put(key string, value int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.index[key] = c.order.PushFront(&entry{key, value})
	if c.order.Len() > c.capacity {
		oldest := c.order.Remove(c.order.Back()).(*entry)
		delete(c.index, oldest.key)
	}
}
