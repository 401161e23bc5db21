package serve

import (
	"errors"
	"io"
	"net/http"
	"sync"

	"github.com/cordon/cordon/internal/guest/rt"
	"github.com/cordon/cordon/internal/httpwire"
)

// readAhead is the least that the host is asked for.
const readAhead = 4 << 10

var errWithheld = errors.New("http: the host withholds bodies from this plugin")

// A body is the client's.
type body struct {
	x       *exchange
	request *http.Request // for its trailer

	mu     sync.Mutex
	unread []byte
	read   int64
	err    error // follows unread
	closed bool
}

func (b *body) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.closed:
		return 0, http.ErrBodyReadAfterClose
	case b.x.request.Body == httpwire.WithheldBody:
		return 0, errWithheld
	case len(b.unread) == 0 && b.err == nil && len(p) > 0:
		b.fill(min(max(len(p), readAhead), httpwire.ChunkSize))
	}
	n := copy(p, b.unread)
	if b.unread = b.unread[n:]; len(b.unread) > 0 {
		return n, nil
	}
	b.unread = nil
	return n, b.err
}

func (b *body) fill(size int) {
	x := b.x
	chunk, room := hostRead(x.id, x.alone(), size)
	unwinds := rt.Current() == x.goroutine || rt.Current() == x.feeder
	delete(owed, &x.share)
	if size := int64(len(chunk.Data)); size > 0 && !x.fits(room, size) || size == 0 && !x.fitsWhole(room) {
		x.refusal, b.err = http.StatusRequestEntityTooLarge, &http.MaxBytesError{Limit: b.read}
		if unwinds && !x.canHearOfRefusal() {
			panic(errRefused)
		}
		return
	}
	b.unread, b.err = chunk.Data, chunk.Outcome.Err()
	if !unwinds && b.err == nil {
		x.keepRoomForRefusal()
	}
	b.read += int64(len(chunk.Data))
	if len(chunk.Trailer) == 0 {
		return
	}
	if b.request.Trailer == nil {
		b.request.Trailer = http.Header{}
	}
	httpwire.Apply(b.request.Trailer, chunk.Trailer)
}

// Close leaves the rest to the host's server.
func (b *body) Close() error {
	b.closed = true
	return nil
}

// feed gives a pass the body that the plugin has put in the client's place, as the next handler reads it.
func (p *pass) feed(from io.ReadCloser, length int64) {
	id, f := p.x.id, httpwire.Feed{Pass: p.number}
	p.x.feeder = rt.Current()
	defer func() {
		// In Go it would unwind the next handler, and then the plugin's.
		if p.failure = recover(); p.failure != nil {
			f.Chunk = httpwire.Chunk{Outcome: outcomeOf(io.ErrUnexpectedEOF)}
			hostFeed(id, false, f)
		}
	}()
	size := int64(httpwire.ChunkSize)
	if length > 0 {
		size = min(size, length) //nolint:staticcheck // the extern only seems to panic
	}
	var buffer []byte
	for {
		demand, room := hostFeed(id, false, f)
		switch {
		case demand == httpwire.Nothing:
			return
		case demand == httpwire.Close:
			_ = from.Close() // the handler has not waited for that
			return
		case room.Spent:
			f.Chunk = httpwire.Chunk{Outcome: httpwire.Outcome{Kind: httpwire.TooLarge}}
			continue
		case buffer == nil:
			buffer = make([]byte, size)
		}
		n, err := from.Read(buffer)
		f.Chunk = httpwire.Chunk{Data: buffer[:n], Outcome: outcomeOf(err)}
	}
}
