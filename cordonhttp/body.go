package cordonhttp

import (
	"errors"
	"io"
	"net/http"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cordon/cordon/internal/httpwire"
	"github.com/cordon/cordon/internal/sandbox"
)

// A clientBody is the request's own, which the plugin and the next handler take turns at.
//
// A server's reader writes to the request's trailer, and that of [http.MaxBytesReader] to the response's
// header. The plugin chooses when it runs, and a race on a map would end the process, so both are guarded.
type clientBody struct {
	x    *exchange
	from io.ReadCloser
	// origin is the host's request if a trailer may come, and trailer a copy of that once it has.
	origin  *http.Request
	trailer atomic.Pointer[http.Header]
	// ended says that no read may begin, and busy that one is under way.
	ended, busy atomic.Bool
	// outlasts says that one could not be interrupted. Only the handler's goroutine uses it.
	outlasts bool

	mu sync.Mutex
	// last is the chunk that the plugin read last, and unread the end of that, if it has given that back.
	last, unread []byte
	err          error // follows unread
}

func (b *clientBody) Read(p []byte) (int, error) { return b.read(p, false) }

// Close leaves that to the server, since the plugin may have a use for the rest.
func (b *clientBody) Close() error { return nil }

// read fills p, which is the plugin's chunk if keep is true.
func (b *clientBody) read(p []byte, keep bool) (n int, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	left, limited := allowance(b.from)
	if c := &b.x.client; limited && left > 0 {
		p = p[:min(int64(len(p)), left)]
	} else if limited && b.err == nil {
		// The line comes first, as it does in a direct pass.
		b.mu.Unlock()
		entered := c.line.enter(c.line.join())
		b.mu.Lock()
		switch {
		case !entered:
			return 0, httpwire.ErrEnded
		case c.status == 0:
			defer c.line.leave()
		default:
			c.line.leave() // the header has gone
		}
	}
	if n, err = b.readLocked(p); keep {
		b.last = p[:n]
	}
	return n, err
}

var maxBytesReader = reflect.TypeOf(http.MaxBytesReader(nil, nil, 0))

// allowance returns how much more an [http.MaxBytesReader] gives before it touches the response.
func allowance(r io.Reader) (left int64, limited bool) {
	if reflect.TypeOf(r) != maxBytesReader {
		return 0, false
	}
	if n := reflect.ValueOf(r).Elem().FieldByName("n"); n.CanInt() {
		left = n.Int()
	}
	return left, true
}

func (b *clientBody) readLocked(p []byte) (n int, err error) {
	b.last = nil
	switch {
	case len(b.unread) > 0:
		n = copy(p, b.unread)
		b.unread = b.unread[n:]
		return n, nil
	case b.err != nil:
		return 0, b.err
	}
	b.busy.Store(true)
	defer b.busy.Store(false)
	if b.ended.Load() {
		return 0, httpwire.ErrEnded
	}
	if n, b.err = b.from.Read(p); b.origin != nil && errors.Is(b.err, io.EOF) {
		b.trailer.Store(new(b.origin.Trailer.Clone()))
	}
	return n, b.err
}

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

// end lets no read begin, and interrupts one that the plugin or a pass is waiting for.
func (b *clientBody) end() {
	if b.ended.Swap(true) || !b.busy.Load() {
		return
	}
	x := b.x
	x.mu.Lock()
	awaited := x.reading || x.running > 0
	x.mu.Unlock()
	if !awaited {
		return // the next handler has left it to the server
	}
	// A read that was about to reach the end must not fail: the server would take the connection for dead.
	const patience = 100 * time.Millisecond
	control := http.NewResponseController(x.client.w)
	if b.outlasts = control.SetReadDeadline(time.Now().Add(patience)) != nil; !b.outlasts && errors.Is(b.await(), io.EOF) {
		_ = control.SetReadDeadline(time.Time{})
	}
}

// await waits for the read that is under way, and returns the body's error.
func (b *clientBody) await() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.err
}

// A directBody is the client's for a direct pass, which has entered the line.
type directBody clientBody

func (b *directBody) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return (*clientBody)(b).readLocked(p)
}

func (b *directBody) Close() error { return nil }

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
		data := make([]byte, n)
		n, err := x.body.read(data, true)
		chunk.Data, chunk.Outcome = data[:n], httpwire.OutcomeOf(err)
		if trailer := x.body.trailer.Load(); trailer != nil && errors.Is(err, io.EOF) {
			chunk.Trailer = x.hidden.remove(httpwire.Flatten(*trailer))
		}
		return sandbox.Traffic{Received: n, Bulk: httpwire.Size(chunk.Trailer)}
	}
}
