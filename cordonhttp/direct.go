package cordonhttp

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"net"
	"net/http"

	"github.com/cordon/cordon/internal/httpwire"
)

// runDirect runs the handler on this goroutine, with the client's own writer.
func (p *pass) runDirect(place int, in *httpwire.Pass, event *httpwire.Event) {
	x, c := p.x, &p.x.client
	defer func() {
		x.mu.Lock()
		defer x.mu.Unlock()
		p.awaited = false
	}()
	if !c.line.enter(place) {
		return
	}
	defer c.line.leave()
	if !in.Output.IsZero() {
		_ = c.apply(&in.Output, false, false) // a fault ends the exchange, and the handler will meet any other error
	}
	r := p.start(x.r.Context(), in)
	if r == nil {
		return
	}
	h, w := c.w.Header(), &directWriter{c: c}
	before := httpwire.Flatten(h)
	p.serve(w, r, func(action httpwire.Action) {
		*event = httpwire.Event{
			Action: action, Header: x.hidden.remove(httpwire.Changes(before, h)), Status: c.status, Written: w.written, Hijacked: c.hijacked,
		}
	})
}

// A directWriter is the client's, and notes how far the response has come.
type directWriter struct {
	c       *client
	written int64
}

func (w *directWriter) Header() http.Header         { return w.c.w.Header() }
func (w *directWriter) Unwrap() http.ResponseWriter { return w.c.w }

func (w *directWriter) WriteHeader(status int) {
	w.c.w.WriteHeader(status)
	w.c.noteStatus(status)
}

func (w *directWriter) Write(p []byte) (int, error) {
	w.c.noteStatus(http.StatusOK)
	n, err := w.c.w.Write(p)
	w.written += int64(n)
	return n, err
}

// ReadFrom keeps the server's way of sending a file.
func (w *directWriter) ReadFrom(r io.Reader) (int64, error) {
	n, err := io.Copy(w.c.w, r)
	if w.written += n; n > 0 {
		w.c.noteStatus(http.StatusOK)
	}
	return n, err
}

func (w *directWriter) Flush() { _ = w.FlushError() }

func (w *directWriter) FlushError() error { return w.c.flush() }

func (w *directWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) { return w.c.hijack() }

// hijack also ends the body, which would otherwise read from the connection's buffer.
func (c *client) hijack() (net.Conn, *bufio.ReadWriter, error) {
	body := &c.x.body
	if !body.mu.TryLock() {
		return nil, nil, errors.New("http: Hijack while the body is being read")
	}
	defer body.mu.Unlock()
	conn, buffers, err := http.NewResponseController(c.w).Hijack()
	if err == nil {
		c.hijacked, body.err = true, cmp.Or(body.err, http.ErrHijacked)
	}
	return conn, buffers, err
}
