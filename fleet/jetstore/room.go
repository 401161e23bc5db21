package jetstore

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/cordon/cordon/bindings/store"
)

// maxReserve bounds the part of a stream's max_bytes, an eighth, that data may not grow into.
const maxReserve = 64 << 20

var errNoRoom = fmt.Errorf("%w: the stream is near its max_bytes; delete data, or raise that limit", store.ErrFull)

// A gauge keeps a stream from filling up, since JetStream would then refuse removals and confirmations too.
// It is an estimate: what other hosts and lanes add between two looks comes out of the reserve.
type gauge struct {
	link *link

	mu     sync.Mutex
	looked time.Time
	// limit and used are the stream's at the last look, and spent is what this host has admitted since.
	limit, used, spent int64
}

// left returns the bytes that data may grow by, which may be below 0, and the reserve. The caller holds g.mu.
func (g *gauge) left() (room, reserve int64) {
	if g.limit <= 0 {
		return math.MaxInt64 / 2, 0
	}
	reserve = min(g.limit/8, maxReserve)
	return g.limit - reserve - g.used - g.spent, reserve
}

// room returns what is left before a write of some size. The less that is, the more often it asks the server.
func (g *gauge) room(ctx context.Context, size int64) (room, reserve int64) {
	g.mu.Lock()
	room, reserve = g.left()
	age := time.Since(g.looked)
	fresh := age < time.Second || g.limit <= 0 && age < time.Minute
	if fresh = fresh && g.spent+size < room/16; !fresh {
		g.looked = time.Now() // an outage then delays few writes
	}
	g.mu.Unlock()
	if fresh {
		return room, reserve
	}
	ctx, cancel := context.WithTimeout(ctx, firstWait)
	defer cancel()
	if g.link.connected() != nil {
		return room, reserve
	}
	stream, err := g.link.js.Stream(ctx, g.link.stream)
	g.mu.Lock()
	defer g.mu.Unlock()
	if err == nil {
		info := stream.CachedInfo()
		g.limit, g.used, g.spent = info.Config.MaxBytes, int64(info.State.Bytes), 0
	}
	return g.left()
}

// admit refuses changes that would grow into the reserve, after some bytes that go in the same commit.
// Others may borrow half of it until what they replace is removed.
func (g *gauge) admit(s *snapshot, changes []entry, before int) error {
	size := int64(before + sizeOf(changes))
	if room, reserve := g.room(s.ctx, size); size > room {
		added, replaced := s.weighChanges(changes)
		if s.err != nil {
			return s.err
		}
		if added > replaced || added > inlineBytes && int64(before)+added > room+reserve/2 {
			return errNoRoom
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.spent += size - int64(before)
	return nil
}

// weighChanges returns the bytes of the keys and values that some changes write, and of those that they replace or remove.
func (s *snapshot) weighChanges(changes []entry) (added, replaced int64) {
	weight := func(e entry) int64 {
		if e.removes() {
			return 0
		}
		return int64(len(e.key)+len(e.value)) + int64(e.ref.size)
	}
	for _, e := range changes {
		added, replaced = added+weight(e), replaced+weight(s.find(e.key))
	}
	return added, replaced
}
