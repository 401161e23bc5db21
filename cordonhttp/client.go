package cordonhttp

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/cordon/cordon/internal/httpwire"
	"github.com/cordon/cordon/internal/sandbox"
)

// maxInterim bounds the 1xx responses that a plugin sends before the last.
const maxInterim = 32

// A client is the response that the host must give.
type client struct {
	x    *exchange
	line line

	// Whoever has entered the line has the rest.
	w        http.ResponseWriter
	size     headerSize
	status   int // 0 until the header is written
	interim  int
	written  int64 // by the plugin
	hijacked bool
	// upgrades says that the next handler has written the status 101.
	upgrades bool
	// framing, if it is not nil, describes a body of the next handler's that is withheld from the plugin, and
	// passing says that this is being sent.
	framing []httpwire.Field
	passing bool
}

// write answers the binding that sends a plugin's output.
func (x *exchange) write(out *httpwire.Output, outcome *httpwire.Outcome) work {
	place := x.client.line.join()
	x.owe(1)
	return func() sandbox.Traffic {
		defer x.owe(-1)
		sent, err := x.client.send(place, out)
		*outcome = httpwire.OutcomeOf(err)
		return sandbox.Traffic{Sent: sent}
	}
}

// send applies output in its place in the line, and returns how many bytes the client is to get.
func (c *client) send(place int, out *httpwire.Output) (int, error) {
	if !c.line.enter(place) {
		return 0, httpwire.ErrEnded
	}
	defer c.line.leave()
	if ended, _ := c.x.state(); ended {
		return 0, httpwire.ErrEnded
	}
	err := c.apply(out, false, false)
	if r := c.x.r; err != nil || r.Method == http.MethodHead || r.Context().Err() != nil {
		return 0, err
	}
	return len(out.Body), nil
}

// apply checks and writes a plugin's output, which may be its last. With hurry, the client need not wait for the handler to return.
func (c *client) apply(out *httpwire.Output, last, hurry bool) error {
	if c.hijacked {
		return http.ErrHijacked
	}
	if err := c.prepare(out, last); err != nil {
		c.x.violate(err)
		return httpwire.ErrEnded
	}
	h := c.w.Header()
	if hurry && c.status == 0 && len(out.Trailer) == 0 && h["Content-Length"] == nil && h["Trailer"] == nil && httpwire.BodyAllowed(finalStatus(out)) {
		h.Set("Content-Length", strconv.Itoa(len(out.Body)))
	}
	if out.Status != 0 && c.status == 0 {
		c.w.WriteHeader(out.Status)
		c.noteStatus(out.Status)
	}
	var err error
	switch {
	case c.passing && len(out.Body) > 0:
		err = http.ErrNotSupported
	case len(out.Body) > 0 || out.Wrote && c.status == 0:
		c.noteStatus(http.StatusOK)
		c.written += int64(len(out.Body))
		_, err = c.w.Write(out.Body)
	}
	if err == nil && (out.Flush || hurry) {
		err = c.flush()
	}
	if err == nil && out.FullDuplex {
		err = http.NewResponseController(c.w).EnableFullDuplex()
	}
	httpwire.Apply(h, out.Trailer)
	if fault := c.size.check(h, out.Trailer); fault != nil {
		c.x.violate(fault)
	}
	return err
}

func (c *client) flush() error {
	err := http.NewResponseController(c.w).Flush()
	if !errors.Is(err, http.ErrNotSupported) {
		c.noteStatus(http.StatusOK)
	}
	c.x.mu.Lock()
	defer c.x.mu.Unlock()
	c.x.streams = c.x.streams || c.x.running == 0
	return err
}

func (c *client) noteStatus(status int) {
	if c.status == 0 && !httpwire.Interim(status) {
		c.status = status
	}
}

func finalStatus(out *httpwire.Output) int {
	if out.Status == 0 {
		return http.StatusOK
	}
	return out.Status
}

// prepare checks all of some output before any is sent, and changes the header.
func (c *client) prepare(out *httpwire.Output, last bool) (err error) {
	hidden, h := c.x.hidden, c.w.Header()
	out.Header, out.Trailer = hidden.remove(out.Header), hidden.remove(out.Trailer)
	if err := errors.Join(hidden.checkResponseFields(out.Header), hidden.checkResponseFields(out.Trailer)); err != nil {
		return err
	}
	switch status := out.Status; {
	case len(out.Body) > httpwire.ChunkSize:
		return errors.New("the plugin wrote more than a chunk at once")
	case status == 0 || c.status != 0:
	case status < 100 || status > 999, status == http.StatusSwitchingProtocols && !c.upgrades:
		return fmt.Errorf("the plugin answered with the status %d", status)
	case httpwire.Interim(status):
		if c.interim++; c.interim > maxInterim {
			return fmt.Errorf("the plugin sent more than %d informational responses", maxInterim)
		}
	}
	httpwire.Apply(h, out.Header)
	if len(out.Body) == 0 && c.status == 0 {
		httpwire.Apply(h, c.framing)
	}
	if err := c.size.check(h, out.Header); err != nil {
		return err
	}
	if declared := h["Content-Length"]; last && c.status == 0 && len(declared) > 0 && c.x.r.Method != http.MethodHead && httpwire.BodyAllowed(finalStatus(out)) {
		if n, _ := strconv.Atoi(declared[0]); n != len(out.Body) {
			return fmt.Errorf("the response has the Content-Length %.32q, and %d bytes", declared[0], len(out.Body))
		}
	}
	return nil
}
