package cordonhttp

import (
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/cordon/cordon/internal/httpwire"
	"github.com/cordon/cordon/internal/sandbox"
)

// A clientBody is the request's own, which the plugin and the next handler take turns at.
type clientBody struct {
	from        io.ReadCloser
	ended, busy atomic.Bool

	mu sync.Mutex
	// last is the chunk that the plugin read last, and unread the end of that, if it has given that back.
	last, unread []byte
	err          error // follows unread
}

func (b *clientBody) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.readLocked(p)
}

func (b *clientBody) readLocked(p []byte) (n int, err error) {
	b.last = nil
	b.busy.Store(true)
	defer b.busy.Store(false)
	switch {
	case len(b.unread) > 0:
		n = copy(p, b.unread)
		b.unread = b.unread[n:]
		return n, nil
	case b.err != nil:
		return 0, b.err
	case b.ended.Load():
		return 0, httpwire.ErrEnded
	}
	n, b.err = b.from.Read(p)
	return n, b.err
}

// Close leaves that to the server, since the plugin may have a use for the rest.
func (b *clientBody) Close() error { return nil }

func (b *clientBody) giveBack(n int) {
	if n <= 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if n <= len(b.last) {
		b.last, b.unread = nil, append(b.last[len(b.last)-n:len(b.last):len(b.last)], b.unread...)
	}
}

// read answers the binding that gives a plugin some of the body.
func (x *exchange) read(size *int, chunk *httpwire.Chunk) work {
	x.mu.Lock()
	defer x.mu.Unlock()
	switch {
	case x.ended:
		return nil
	case x.body.from == nil || x.withheld:
		chunk.Outcome = httpwire.OutcomeOf(io.EOF)
		return nil
	case x.reading:
		x.violateLocked(errors.New("the plugin read the body twice at once"))
		return nil
	}
	x.reading = true
	x.owed++
	return func() sandbox.Traffic {
		defer func() {
			x.mu.Lock()
			defer x.mu.Unlock()
			x.reading = false
			x.owed--
		}()
		n := min(max(*size, 1), httpwire.ChunkSize)
		if length := x.r.ContentLength; length > 0 {
			n = int(min(int64(n), length))
		}
		data, err := x.body.take(n)
		chunk.Data, chunk.Outcome = data, httpwire.OutcomeOf(err)
		if errors.Is(err, io.EOF) {
			chunk.Trailer = x.hidden.remove(httpwire.Flatten(x.r.Trailer))
		}
		return sandbox.Traffic{Received: len(data)}
	}
}

// take reads a chunk for the plugin.
func (b *clientBody) take(size int) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	data := make([]byte, size)
	n, err := b.readLocked(data)
	b.last = data[:n]
	return b.last, err
}
