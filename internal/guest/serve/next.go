package serve

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/cordon/cordon/internal/guest/rt"
	"github.com/cordon/cordon/internal/httpwire"
)

// next is the host's next handler.
type next struct{}

// errNext is what a plugin learns of that handler's panic.
var errNext = errors.New("http: the next handler panicked")

// Promoted returns the writer within w if w's method Write is only promoted from that, or else nil. The compiler supplies it.
var Promoted func(w io.Writer) io.Writer

// A pass is one call of the next handler.
type pass struct {
	x      *exchange
	number int
	w      http.ResponseWriter
	mirror httpwire.Mirror // of w's header
	// failure is the panic of a body that was being fed to it.
	failure any
}

func (next) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := exchangeOf(r)
	if x == nil {
		http.Error(w, http.StatusText(http.StatusBadGateway), http.StatusBadGateway)
		return
	}
	// A plugin that ignores the error would pass on a part of the body as the whole.
	if x.refusal != 0 {
		x.fail(errRefused)
		return
	}
	x.passes++
	x.settled = x.given
	p := &pass{x: x, number: x.passes, w: w}
	out := httpwire.Pass{Number: p.number, Line: httpwire.LineOf(r), Header: httpwire.Changes(x.request.Header, r.Header)}
	if err := p.chooseBody(r, &out); err != nil {
		x.fail(err)
		return
	}
	ctx := r.Context()
	cancels := x.ctx.endsOtherwise(ctx)
	if cancels {
		defer context.AfterFunc(ctx, func() {
			hostCancel(x.id, false, httpwire.Cancel{Pass: p.number, Deadline: errors.Is(ctx.Err(), context.DeadlineExceeded)})
		})()
	}
	if out.Direct = w == http.ResponseWriter(&x.writer) && !cancels && x.alone(); !out.Direct {
		out.Writer, out.Bypass = p.mirror.Send(w.Header()), p.bypasses()
	}
	if !x.passable(&out) {
		x.refuse(http.StatusRequestEntityTooLarge)
		return
	}
	out.Output = x.writer.take()
	event, room := hostNext(x.id, x.alone(), out)
	if out.Direct {
		x.writer.receive(&event)
	} else {
		event, room = p.relay(event, room)
	}
	if event.Action == httpwire.Lost && room.Spent || !out.Direct && !x.fitsWhole(room) {
		_ = x.breakOff() // conclude unwinds
	}
	p.conclude(event.Action)
}

// exchangeOf finds the request that r was made of, or else the one that is running. It is nil once that has ended.
func exchangeOf(r *http.Request) *exchange {
	x, ok := r.Context().Value(exchangeKey{}).(*exchange)
	if !ok {
		x, ok = rt.ActiveRun().Request.(*exchange)
	}
	if !ok || x.ended {
		return nil
	}
	return x
}

// chooseBody fails if a form cannot be passed on, or the body needs a goroutine to feed it, and there is no room for one.
func (p *pass) chooseBody(r *http.Request, out *httpwire.Pass) (err error) {
	x, from := p.x, r.Body
	original := from == io.ReadCloser(&x.body)
	switch {
	case x.request.Body == httpwire.WithheldBody:
		out.Body = httpwire.ClientBody
		return nil
	case original && rebuildUpload != nil && r.MultipartForm != nil && len(r.MultipartForm.File)+len(r.MultipartForm.Value) > 0:
		if from, out.Line.ContentLength, err = rebuildUpload(r); err != nil {
			return err
		}
		original = false
	case r.MultipartForm == nil:
		out.Form, out.PostForm = httpwire.Flatten(r.Form), httpwire.Flatten(r.PostForm)
	}
	switch {
	case original:
		out.Body, out.Unread, x.body.unread = httpwire.ClientBody, len(x.body.unread), nil
	case from != nil && from != io.ReadCloser(http.NoBody):
		if goroutines() >= mostGoroutines {
			x.refusal = http.StatusServiceUnavailable
			return errRefused
		}
		out.Body, out.Chunked = httpwire.PluginBody, len(r.TransferEncoding) > 0
		go p.feed(from, out.Line.ContentLength)
	}
	return nil
}

// bypasses reports whether all that is written to the pass's writer goes to the client untouched.
func (p *pass) bypasses() bool {
	const deepest = 16
	w := io.Writer(p.w)
	for range deepest {
		if w == io.Writer(&p.x.writer) {
			return p.x.writer.err == nil
		}
		if w == nil || Promoted == nil {
			break
		}
		w = Promoted(w)
	}
	return false
}

// relay does to the plugin's writer what the next handler does to its own, and returns the last event.
func (p *pass) relay(event httpwire.Event, room Room) (httpwire.Event, Room) {
	x := p.x
	for {
		if len(event.Header) > 0 {
			p.mirror.Receive(p.w.Header(), event.Header)
		}
		if event.Hijacked {
			x.writer.err = http.ErrHijacked
		}
		if event.Action <= httpwire.Aborted {
			return event, room
		}
		reply := httpwire.Reply{Pass: p.number}
		var err error
		if x.fits(room, int64(len(event.Body))) {
			reply.Written, err = p.perform(&event)
		} else {
			err = x.breakOff()
		}
		reply.Outcome, reply.Header, reply.Bypass = outcomeOf(err), p.mirror.Send(p.w.Header()), p.bypasses()
		reply.Output = x.writer.take()
		event, room = hostReply(x.id, x.alone(), reply)
	}
}

func (p *pass) perform(e *httpwire.Event) (int, error) {
	if p.x.broken {
		return 0, errRefused
	}
	switch e.Action {
	case httpwire.WriteHeader:
		p.w.WriteHeader(e.Status)
	case httpwire.Write:
		return p.w.Write(e.Body)
	case httpwire.Flush:
		return 0, http.NewResponseController(p.w).Flush()
	case httpwire.Hijack:
		client := &p.x.writer
		client.hijackable = true
		defer func() { client.hijackable = false }()
		_, _, err := http.NewResponseController(p.w).Hijack()
		if err == nil && client.hijackable {
			err = http.ErrNotSupported // the connection that it gave is its own
		}
		return 0, err
	}
	return 0, nil
}

// conclude leaves as the next handler did.
func (p *pass) conclude(last httpwire.Action) {
	switch x := p.x; {
	case p.failure != nil:
		x.fail(p.failure)
	case x.broken:
		x.fail(errRefused)
	case last == httpwire.Panicked:
		x.fail(errNext)
	case last != httpwire.Returned:
		x.fail(http.ErrAbortHandler)
	}
}

func (x *exchange) refuse(status int) {
	x.refusal = status
	x.fail(errRefused)
}

// breakOff notes that there was no room for a part of the response.
func (x *exchange) breakOff() error {
	x.refusal, x.broken = cmp.Or(x.refusal, http.StatusInternalServerError), true
	return errRefused
}

// fail unwinds the handler. Another goroutine may have nothing to recover a panic, and
// no client may finish the instance, so there it only has the request fail when it ends.
func (x *exchange) fail(v any) {
	if rt.Current() == x.goroutine {
		panic(v)
	}
	x.failure = v
}
