package cordonhttp

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/cordon/cordon/internal/httpwire"
	"github.com/cordon/cordon/internal/sandbox"
)

// A fedBody is the one that a plugin gives the next handler, a chunk for each demand.
type fedBody struct {
	p       *pass
	length  int64 // or -1
	demands chan struct{}
	chunks  chan httpwire.Chunk
	closed  chan struct{}
	close   sync.Once

	mu     sync.Mutex
	unread []byte
	total  int64
	err    error // follows unread
}

func newFedBody(p *pass) *fedBody {
	return &fedBody{p: p, demands: make(chan struct{}), chunks: make(chan httpwire.Chunk, 1), closed: make(chan struct{})}
}

func (b *fedBody) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.unread) == 0 && b.err == nil && len(p) > 0 {
		b.unread, b.err = b.fetch()
	}
	n := copy(p, b.unread)
	if b.unread = b.unread[n:]; len(b.unread) > 0 {
		return n, nil
	}
	return n, b.err
}

func (b *fedBody) fetch() ([]byte, error) {
	demands := b.demands
	for {
		select {
		case demands <- struct{}{}:
			demands = nil
		case chunk := <-b.chunks:
			err := errorOf(chunk.Outcome)
			b.total += int64(len(chunk.Data))
			if b.length >= 0 && (b.total > b.length || b.total < b.length && errors.Is(err, io.EOF)) {
				b.p.x.violate(fmt.Errorf("the plugin gave the request the ContentLength %d, and a body of another length", b.length))
				return nil, io.ErrUnexpectedEOF
			}
			return chunk.Data, err
		case <-b.closed:
			return nil, http.ErrBodyReadAfterClose
		case <-b.p.cut:
			return nil, httpwire.ErrEnded
		}
	}
}

func (b *fedBody) Close() error {
	b.close.Do(func() { close(b.closed) })
	return nil
}

func (b *fedBody) isClosed() bool {
	select {
	case <-b.closed:
		return true
	default:
		return false
	}
}

// feed answers the binding that meets a demand, with the next one.
func (x *exchange) feed(in *httpwire.Feed, demand *httpwire.Demand) work {
	x.mu.Lock()
	defer x.mu.Unlock()
	p := x.passLocked(in.Pass, false)
	if p == nil {
		return nil
	}
	if p.body == nil || p.feeding || len(in.Chunk.Data) > httpwire.ChunkSize {
		x.violateLocked(errors.New("the plugin fed a body out of turn"))
		return nil
	}
	var moved sandbox.Traffic
	if p.starved {
		p.body.chunks <- in.Chunk // the demand that it meets left room
		// Otherwise an endless body would earn its budget for ever.
		if x.r.Context().Err() == nil {
			moved.Sent = len(in.Chunk.Data)
		}
	}
	p.feeding, p.starved = true, false
	return func() sandbox.Traffic {
		select {
		case <-p.body.demands:
			*demand = httpwire.Read
		case <-p.body.closed:
		case <-p.cut:
		}
		if p.body.isClosed() {
			*demand = httpwire.Close
		}
		x.mu.Lock()
		defer x.mu.Unlock()
		p.feeding, p.starved = false, *demand == httpwire.Read
		return moved
	}
}
