package cordonhttp

import (
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/cordon/cordon/internal/apierr"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/httpwire"
)

// An exchange is one request on its way through a plugin, and the peer of that call.
// The plugin may ask anything of it, in any order, from many goroutines.
type exchange struct {
	*gateway
	handler http.Handler // the next
	r       *http.Request
	client  client
	body    clientBody
	// initial is the response's header before the plugin, hidden names included.
	initial []httpwire.Field

	mu sync.Mutex
	// owed counts the reads and writes that the plugin waits for. streams says that it has flushed a response of its own.
	owed             int
	streams, reading bool
	passes           []*pass // by number, less 1
	running          int     // of those
	idle             chan struct{}
	ended            bool
	// fault is the first thing that was wrong with what the plugin handed back.
	fault error
	// raised is the last panic of the next handler.
	raised *diag.Panicked
}

func (g *gateway) serve(w http.ResponseWriter, r *http.Request, next http.Handler) {
	x := g.newExchange(w, r, next)
	defer x.conclude()
	request := x.describe()
	x.answer(g.dialogue.Call(r.Context(), x, &request, bulkOf(&request)))
}

func (g *gateway) newExchange(w http.ResponseWriter, r *http.Request, next http.Handler) *exchange {
	x := &exchange{gateway: g, handler: next, r: r, initial: httpwire.Flatten(w.Header())}
	x.client.x, x.client.w, x.body.x, x.body.from = x, w, x, r.Body
	if r.Trailer != nil || r.ContentLength < 0 {
		x.r, x.body.origin = r.WithContext(r.Context()), r
		x.r.Trailer = r.Trailer.Clone()
	}
	return x
}

// answer gives the client what the call came to.
func (x *exchange) answer(resp *httpwire.Response, err error) {
	x.body.end()
	if err == nil && resp.Refusal == 0 && !resp.Abort && x.finish(&resp.Output) {
		return
	}
	x.fail(resp, err)
}

// Owes implements [sandbox.Peer].
func (x *exchange) Owes() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	// One pass may be waiting for another, so none counts while any waits for the plugin.
	passes := slices.ContainsFunc(x.passes, (*pass).owes) && !slices.ContainsFunc(x.passes, (*pass).isOwed)
	return x.owed > 0 || passes || x.streams && x.r.Context().Err() == nil
}

// Relies implements [sandbox.Peer].
func (x *exchange) Relies() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.ContainsFunc(x.passes, (*pass).relies)
}

func (x *exchange) owe(n int) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.owed += n
}

// violate ends the exchange because of what the plugin handed back.
func (x *exchange) violate(err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.violateLocked(err)
}

func (x *exchange) violateLocked(err error) {
	if !x.ended {
		x.fault = err
		x.endLocked()
	}
}

// endLocked answers nothing more, and cuts the passes off from the plugin.
func (x *exchange) endLocked() {
	x.ended = true
	for _, p := range x.passes {
		if p != nil {
			p.cutOff()
		}
	}
}

func (x *exchange) state() (ended, running bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.ended, x.running > 0
}

// finish sends the last of the plugin's response, and reports whether that was sound.
func (x *exchange) finish(out *httpwire.Output) bool {
	c := &x.client
	if !c.line.enter(c.line.join()) {
		return false
	}
	defer c.line.leave()
	ended, running := x.state()
	if ended {
		return false
	}
	_ = c.apply(out, true, running || x.body.outlasts) // the client may have left, and a fault is noted
	c.line.shut()
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.fault == nil
}

// fail answers in place of the plugin. It panics if it is too late for that, or if the next handler did.
func (x *exchange) fail(resp *httpwire.Response, err error) {
	x.mu.Lock()
	x.endLocked()
	fault, raised := x.fault, x.raised
	x.mu.Unlock()
	c := &x.client
	c.line.close(func() { _ = http.NewResponseController(c.w).SetWriteDeadline(time.Now()) })

	status, aborts := http.StatusInternalServerError, false
	switch {
	case fault != nil:
		err = diag.Errorf(diag.KernelValue, "%v", fault)
	case err != nil:
		status = statusFor(err)
	case resp.Refusal != 0:
		if slices.Contains([]int{http.StatusRequestEntityTooLarge, http.StatusRequestHeaderFieldsTooLarge, http.StatusServiceUnavailable}, resp.Refusal) {
			status = resp.Refusal
		}
		err = diag.Errorf(diag.CallArgument, "the request or its response is too much for the plugin's limits").Fix("raise its memory or its fuel")
	case raised != nil:
		if raised.Stack != nil {
			x.log().ErrorContext(x.r.Context(), "the handler after a plugin panicked", "stack", string(raised.Stack))
		}
		panic(raised.Value)
	default:
		aborts = true
	}
	x.report(status, err)
	switch {
	case c.hijacked:
	case c.status != 0 || aborts:
		panic(http.ErrAbortHandler)
	default:
		c.refuse(status)
	}
}

func statusFor(err error) int {
	switch diag.CodeOf(err) {
	case diag.ServerUnknown, diag.ServerBusy, diag.ServerThrottled, diag.ServerQuarantined, diag.ServerMemory,
		diag.CallClosed, diag.CallCanceled, diag.CallArgument:
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

func (x *exchange) report(status int, err error) {
	if err == nil || errors.Is(err, diag.CallCanceled) {
		return
	}
	level := slog.LevelWarn
	if status == http.StatusInternalServerError {
		level = slog.LevelError
	}
	x.log().Log(x.r.Context(), level, "a request failed in a plugin", "status", status, "error", apierr.Outward(err))
}

// refuse answers with a status and none of what the plugin has set.
func (c *client) refuse(status int) {
	h := c.w.Header()
	clear(h)
	httpwire.Apply(h, c.x.initial)
	text := http.StatusText(status) + "\n"
	h.Del("Content-Encoding")
	h.Set("Content-Type", "text/plain; charset=utf-8")
	h.Set("Content-Length", strconv.Itoa(len(text)))
	h.Set("X-Content-Type-Options", "nosniff")
	c.w.WriteHeader(status)
	_, _ = c.w.Write([]byte(text)) // the client may have left
	if _, running := c.x.state(); running || c.x.body.outlasts {
		_ = http.NewResponseController(c.w).Flush() // it need not wait for them
	}
}

// conclude waits for the next handler and the plugin's read, which the host expects to be done when this one returns.
func (x *exchange) conclude() {
	x.body.end()
	x.mu.Lock()
	x.endLocked()
	var idle chan struct{}
	if x.running > 0 {
		idle = make(chan struct{})
		x.idle = idle
	}
	x.mu.Unlock()
	x.client.line.close(func() {})
	if x.body.outlasts {
		_ = x.body.await()
	}
	if idle != nil {
		<-idle
	}
}
