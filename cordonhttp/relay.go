package cordonhttp

import (
	"bufio"
	"bytes"
	"cmp"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/httpwire"
)

// A relay is the next handler's writer in a pass that is not direct. It has the plugin do the same to its own.
type relay struct {
	p      *pass
	header http.Header

	mu     sync.Mutex
	mirror httpwire.Mirror
	size   headerSize
	// bypass says that the plugin does not touch the body.
	bypass, wrote, returned bool
	status                  int
	// replaced says that the plugin has written a body in place of one that is withheld from it.
	replaced bool
	hijacked bool
}

func newRelay(p *pass, in *httpwire.Pass) (*relay, error) {
	w := &relay{p: p, header: http.Header{}, bypass: in.Bypass}
	httpwire.Apply(w.header, slices.DeleteFunc(slices.Clone(p.x.initial), func(f httpwire.Field) bool { return !w.isBeyond(f) }))
	w.mirror.Known = httpwire.Flatten(w.header)
	return w, w.receive(in.Writer)
}

// isBeyond reports whether a field is not the plugin's to give: it is hidden, or describes a body that is withheld.
func (w *relay) isBeyond(f httpwire.Field) bool {
	return w.p.x.hidden.has(f.Name) || w.p.x.withheld && slices.Contains(bodyNames, f.Name)
}

// receive takes the plugin's changes to the header.
func (w *relay) receive(changes []httpwire.Field) error {
	changes = slices.DeleteFunc(changes, w.isBeyond)
	if err := w.p.x.hidden.checkResponseFields(changes); err != nil {
		return err
	}
	w.mirror.Receive(w.header, changes)
	return w.size.check(w.header, changes)
}

func (w *relay) run(r *http.Request) {
	w.p.serve(w, r, func(action httpwire.Action) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.send(httpwire.Event{Action: action})
		w.returned = true
	})
}

// withClient calls f in its turn at the client's response, unless it is too late for that.
func (w *relay) withClient(f func(*client) error) error {
	c := &w.p.x.client
	if !c.line.enter(c.line.join()) {
		return httpwire.ErrEnded
	}
	defer c.line.leave()
	if ended, _ := w.p.x.state(); ended {
		return httpwire.ErrEnded
	}
	return f(c)
}

// send gives the plugin an event, and the client the hidden headers. The caller holds w.mu.
func (w *relay) send(e httpwire.Event) bool {
	if w.returned {
		return false
	}
	e.Hijacked = w.hijacked
	hidden, changes := w.p.x.hidden, w.mirror.Send(w.header)
	if e.Header = hidden.remove(changes); len(e.Header) < len(changes) {
		_ = w.withClient(func(c *client) error {
			httpwire.Apply(c.w.Header(), slices.DeleteFunc(slices.Clone(changes), func(f httpwire.Field) bool { return !hidden.has(f.Name) }))
			return nil
		})
	}
	select {
	case w.p.events <- e:
		return true
	case <-w.p.cut:
		return false
	}
}

// tell is send, and waits for the reply.
func (w *relay) tell(e httpwire.Event) (written int, _ error) {
	if !w.send(e) {
		return 0, httpwire.ErrEnded
	}
	select {
	case reply := <-w.p.replies:
		if err := w.receive(reply.Header); err != nil {
			w.p.x.violate(err)
			return 0, httpwire.ErrEnded
		}
		w.bypass = reply.Bypass
		return min(max(reply.Written, 0), len(e.Body)), errorOf(reply.Outcome)
	case <-w.p.cut:
		return 0, httpwire.ErrEnded
	}
}

// errorOf returns a plugin's error.
func errorOf(o httpwire.Outcome) error {
	o.Text = diag.Escape(diag.Clip(o.Text, diag.MaxText))
	return o.Err()
}

func (w *relay) Header() http.Header { return w.header }

func (w *relay) WriteHeader(status int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writeHeader(status)
}

func (w *relay) writeHeader(status int) {
	withholds := w.p.x.withheld && w.status == 0 && !httpwire.Interim(status)
	if !httpwire.Interim(status) {
		w.status = cmp.Or(w.status, status)
	}
	var before int64
	if withholds || status == http.StatusSwitchingProtocols {
		_ = w.withClient(func(c *client) error {
			c.upgrades, before = c.upgrades || status == http.StatusSwitchingProtocols, c.written
			if withholds {
				c.framing = framingOf(w.header)
			}
			return nil
		})
	}
	_, _ = w.tell(httpwire.Event{Action: httpwire.WriteHeader, Status: status}) // the next write reports an error
	if withholds {
		_ = w.withClient(func(c *client) error {
			w.replaced = c.written > before
			if !w.replaced {
				c.beginWithheld(status, w.header)
			}
			return nil
		})
	}
}

var bodyNames = []string{"Content-Length", "Content-Encoding"}

// framingOf returns the changes that give another header the length and encoding of h.
func framingOf(h http.Header) (changes []httpwire.Field) {
	for _, name := range bodyNames {
		changes = append(changes, httpwire.Field{Op: httpwire.Delete, Name: name})
		if values, ok := h[name]; ok {
			changes = append(changes, httpwire.Flatten(http.Header{name: values})...)
		}
	}
	return changes
}

// beginWithheld writes the header, if the plugin has held that back for a body which it will not get.
func (c *client) beginWithheld(status int, h http.Header) {
	if c.passing = true; c.status == 0 {
		httpwire.Apply(c.w.Header(), append(httpwire.Flatten(h), c.framing...))
		c.w.WriteHeader(status)
		c.noteStatus(status)
	}
}

func (w *relay) Write(p []byte) (n int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	withheld := w.p.x.withheld
	switch {
	case w.returned:
		return 0, httpwire.ErrEnded
	case withheld && w.status == 0:
		w.writeHeader(http.StatusOK)
	case !withheld && (w.bypass && !w.wrote || !w.bypass && len(p) == 0):
		// The plugin hears that the body begins.
		if _, err := w.tell(httpwire.Event{Action: httpwire.Write}); err != nil {
			return 0, err
		}
	}
	w.wrote = true
	for n < len(p) && !w.bypass && !withheld {
		part := bytes.Clone(p[n:min(len(p), n+httpwire.ChunkSize)])
		written, err := w.tell(httpwire.Event{Action: httpwire.Write, Body: part})
		if err != nil {
			return n + written, err
		}
		// A wrapper that transforms often returns the length of what it wrote on.
		n += len(part)
	}
	if w.replaced || !w.bypass && !withheld {
		return len(p), nil
	}
	err = w.withClient(func(c *client) error {
		c.noteStatus(http.StatusOK)
		written, err := c.w.Write(p[n:])
		n += written
		return err
	})
	return n, err
}

func (w *relay) Flush() { _ = w.FlushError() }

func (w *relay) FlushError() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.p.x.withheld {
		_, err := w.tell(httpwire.Event{Action: httpwire.Flush})
		return err
	}
	if w.status == 0 {
		w.writeHeader(http.StatusOK)
	}
	return w.withClient((*client).flush)
}

// Hijack gives the client's connection, if the plugin's writer would have. What passes on it does not enter the plugin.
func (w *relay) Hijack() (conn net.Conn, buffers *bufio.ReadWriter, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, err := w.tell(httpwire.Event{Action: httpwire.Hijack}); err != nil {
		return nil, nil, err
	}
	err = w.withClient(func(c *client) (err error) {
		conn, buffers, err = c.hijack()
		w.hijacked = c.hijacked
		return err
	})
	return conn, buffers, err
}

func (w *relay) EnableFullDuplex() error {
	return w.withClient(func(c *client) error { return http.NewResponseController(c.w).EnableFullDuplex() })
}

// setDeadline does not join the line, since it may be meant to end a write that is waiting there.
func (w *relay) setDeadline(set func(*http.ResponseController, time.Time) error, t time.Time) error {
	if ended, _ := w.p.x.state(); ended {
		return httpwire.ErrEnded
	}
	return set(http.NewResponseController(w.p.x.client.w), t)
}

func (w *relay) SetReadDeadline(t time.Time) error {
	return w.setDeadline((*http.ResponseController).SetReadDeadline, t)
}

func (w *relay) SetWriteDeadline(t time.Time) error {
	return w.setDeadline((*http.ResponseController).SetWriteDeadline, t)
}
