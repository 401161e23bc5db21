package cordonhttp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/httpwire"
	"github.com/cordon/cordon/internal/sandbox"
)

// maxPasses bounds the calls of the next handler for one request.
const maxPasses = 32

// A pass is one call of the next handler. Unless it is direct, that runs on a goroutine of its own.
type pass struct {
	x *exchange
	// The rest of these are nil in a direct pass. cut closes when the plugin is to hear no more of it.
	ctx     context.Context
	cancel  context.CancelCauseFunc
	cut     chan struct{}
	events  chan httpwire.Event
	replies chan *httpwire.Reply
	body    *fedBody

	// The exchange's mutex guards the rest.
	// fed says that the handler's body is the plugin's.
	begun, fed, isCut bool
	// awaited says that the plugin waits for an event, and told that it has one to reply to.
	awaited, told bool
	// feeding says that it waits for a demand, and starved that it has one to meet.
	feeding, starved bool
}

// The caller of these three holds the exchange's mutex.

func (p *pass) owes() bool { return p != nil && p.awaited }

// isOwed reports whether the handler could be waiting for the plugin, and the plugin would not hear of it.
func (p *pass) isOwed() bool {
	return p != nil && !p.isCut && (p.told || p.fed && !p.feeding && !p.body.isClosed())
}

// relies reports whether the pass may need more of the plugin before its next event or demand.
func (p *pass) relies() bool { return p != nil && !p.isCut && (p.told || p.fed || p.feeding) }

// passLocked returns a pass, which it makes if the plugin has not yet named it, or nil if the exchange has ended.
func (x *exchange) passLocked(number int, direct bool) *pass {
	if number < 1 || number > maxPasses {
		x.violateLocked(fmt.Errorf("the plugin called the next handler more than %d times", maxPasses))
	}
	if x.ended {
		return nil
	}
	for len(x.passes) < number {
		x.passes = append(x.passes, nil)
	}
	if p := x.passes[number-1]; p != nil {
		return p
	}
	p := &pass{x: x}
	if !direct {
		p.ctx, p.cancel = context.WithCancelCause(x.r.Context())
		p.cut, p.events, p.replies, p.body = make(chan struct{}), make(chan httpwire.Event), make(chan *httpwire.Reply, 1), newFedBody(p)
	}
	x.passes[number-1] = p
	return p
}

// cutOff ends all waiting between the plugin and the handler. The caller holds the exchange's mutex.
func (p *pass) cutOff() {
	if p.cut != nil && !p.isCut {
		p.isCut = true
		p.cancel(nil)
		close(p.cut)
	}
}

// next answers the binding that calls the next handler, with the first event.
func (x *exchange) next(in *httpwire.Pass, event *httpwire.Event) work {
	x.mu.Lock()
	defer x.mu.Unlock()
	p := x.passLocked(in.Number, in.Direct)
	if p == nil {
		return nil
	}
	if p.begun || in.Direct && in.Body == httpwire.PluginBody {
		x.violateLocked(errors.New("the plugin called the next handler out of turn"))
		return nil
	}
	p.begun, p.awaited, p.fed = true, true, in.Body == httpwire.PluginBody
	place := x.client.line.join()
	if in.Direct {
		return func() sandbox.Traffic {
			p.runDirect(place, in, event)
			return sandbox.Traffic{Bulk: httpwire.Size(event.Header)}
		}
	}
	return func() sandbox.Traffic {
		_, _ = x.client.send(place, &in.Output) // a fault ends the exchange, and the handler will meet any other error
		w, err := newRelay(p, in)
		if err != nil {
			x.violate(err)
		} else if r := p.start(deadlineContext{p.ctx}, in); r != nil {
			go w.run(r)
		}
		return p.await(event)
	}
}

// start returns the request for the handler, which must then be run, or nil if the exchange has ended.
func (p *pass) start(ctx context.Context, in *httpwire.Pass) *http.Request {
	x := p.x
	r := x.r.Clone(ctx) // passes may run at once
	if err := x.rebuild(r, in); err != nil {
		x.violate(err)
		return nil
	}
	switch {
	case in.Body == httpwire.PluginBody:
		r.Body, p.body.length = p.body, r.ContentLength
	case in.Body == httpwire.NoBody:
		r.Body = http.NoBody
	case r.Body != nil && r.Body != http.NoBody:
		if r.Body = &x.body; in.Direct {
			r.Body = (*directBody)(&x.body)
		}
		x.body.giveBack(in.Unread)
	}
	if x.body.copyTrailer(r); x.body.origin != nil && r.Body != nil && r.Body != http.NoBody {
		r.Body = &trailedBody{ReadCloser: r.Body, client: &x.body, request: r}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.ended {
		return nil
	}
	x.running++
	return r
}

// serve runs the handler, and then calls ended with how it did, even if it ends its goroutine.
func (p *pass) serve(w http.ResponseWriter, r *http.Request, ended func(httpwire.Action)) {
	x, action := p.x, httpwire.Aborted
	defer func() {
		var raised *diag.Panicked
		if v := recover(); v != nil {
			if raised = (&diag.Panicked{Value: v}); v != any(http.ErrAbortHandler) {
				action, raised.Stack = httpwire.Panicked, debug.Stack()
			}
		}
		// The server removes only the files of its own request.
		if r.MultipartForm != nil && x.r.MultipartForm == nil {
			_ = r.MultipartForm.RemoveAll()
		}
		x.mu.Lock()
		if raised != nil {
			x.raised = raised
		}
		if x.running--; x.running == 0 && x.idle != nil {
			close(x.idle)
		}
		x.mu.Unlock()
		ended(action)
	}()
	x.handler.ServeHTTP(w, r)
	action = httpwire.Returned
}

// await gives the plugin the next event.
func (p *pass) await(event *httpwire.Event) sandbox.Traffic {
	select {
	case *event = <-p.events:
	case <-p.cut:
	}
	p.x.mu.Lock()
	defer p.x.mu.Unlock()
	if p.awaited, p.told = false, event.Action > httpwire.Aborted; !p.told {
		p.cutOff()
	}
	return sandbox.Traffic{Received: len(event.Body), Bulk: httpwire.Size(event.Header), Prompted: p.told}
}

// reply answers the binding that says what became of an event, with the next one.
func (x *exchange) reply(in *httpwire.Reply, event *httpwire.Event) work {
	x.mu.Lock()
	defer x.mu.Unlock()
	p := x.passLocked(in.Pass, false)
	if p == nil {
		return nil
	}
	if !p.told {
		x.violateLocked(errors.New("the plugin replied to no event"))
		return nil
	}
	p.told, p.awaited = false, true
	place := x.client.line.join()
	return func() sandbox.Traffic {
		// The first bytes that bypass the plugin write the header, as they would have, and may give it a type.
		in.Output.Wrote = in.Output.Wrote && !in.Bypass
		sent, err := x.client.send(place, &in.Output)
		if err != nil && !in.Output.IsZero() {
			in.Outcome = httpwire.OutcomeOf(err)
		}
		select {
		case p.replies <- in:
		case <-p.cut:
		}
		moved := p.await(event)
		moved.Sent = sent
		return moved
	}
}

// cancel answers the binding that ends the context of a pass.
func (x *exchange) cancel(in *httpwire.Cancel, _ *struct{}) work {
	x.mu.Lock()
	defer x.mu.Unlock()
	switch p := x.passLocked(in.Pass, false); {
	case p == nil || p.cancel == nil:
	case in.Deadline:
		p.cancel(context.DeadlineExceeded)
	default:
		p.cancel(nil)
	}
	return nil
}

// A deadlineContext can be canceled as if its deadline had passed.
type deadlineContext struct{ context.Context }

func (c deadlineContext) Err() error {
	if errors.Is(context.Cause(c.Context), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return c.Context.Err()
}
