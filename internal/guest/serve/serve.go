// Package serve is the plugin's side of serving HTTP. It runs in the kernel, and is not trusted.
//
// [Serve] makes an *http.Request and an http.ResponseWriter of what the host sent, and
// runs the handler that [Install] built. That was given a next handler which passes the
// request back to the host. Package httpwire describes what crosses.
package serve

import (
	"context"
	"errors"
	"net/http"
	"runtime"

	"github.com/cordon/cordon/internal/guest/caller"
	"github.com/cordon/cordon/internal/guest/rt"
	"github.com/cordon/cordon/internal/httpwire"
)

// An installation is a handler, and the context that it was built with.
type installation struct {
	handler http.Handler
	ctx     caller.Context
	// users counts its requests, and one more until it is replaced.
	users int
}

var installed *installation

// Install makes build's handler the one that new requests get. ctx ends once a
// later handler has replaced it, and its last request has ended.
func Install(build func(ctx context.Context, next http.Handler) (http.Handler, error)) error {
	in := &installation{users: 1}
	handler, err := build(&in.ctx, next{})
	if err == nil && handler == nil {
		err = errors.New("the plugin gave a nil handler")
	}
	if err != nil {
		in.release()
		return err
	}
	in.handler = handler
	if installed != nil {
		installed.release()
	}
	installed = in
	return nil
}

func (in *installation) release() {
	if in.users--; in.users == 0 {
		in.ctx.End()
	}
}

// An exchange is one request.
type exchange struct {
	id      int64
	ctx     requestContext
	request *httpwire.Request
	body    body
	writer  writer
	share
	passes int
	// refusal is 0, or the status of a request that there was no room for, and that no next handler may get.
	refusal int
	// broken says that a part of the response is missing, so the client must not get the rest.
	broken bool
	// goroutine runs the handler, and failure is what a pass on another would have panicked with.
	goroutine *rt.G
	failure   any
	feeder    *rt.G // reads the body for the latest pass, and recovers too
	ended     bool
}

// Serve answers a request. The error describes a panic.
func Serve(id int64, room Room, req httpwire.Request) (resp httpwire.Response, err error) {
	in := installed
	if in == nil {
		return resp, errors.New("the plugin has not been given its settings")
	}
	x := &exchange{id: id, request: &req, goroutine: rt.Current()}
	x.ctx.x, x.body.x, x.writer.x = x, x, x
	if resp.Refusal = x.admit(room); resp.Refusal != 0 {
		return resp, nil
	}
	in.users++
	rt.SetCaller(&x.ctx.Context)
	rt.ActiveRun().Request = x
	defer func() {
		v := recover()
		if v == nil {
			v = x.failure
		}
		switch {
		case v == any(errRefused), x.broken:
			resp.Refusal = x.refusal
		case v == nil:
			resp.Output = x.writer.take()
		case v == any(http.ErrAbortHandler), v == any(errNext):
			resp.Abort = true
		default:
			err = describe(v)
		}
		x.ended = true
		x.leave()
		rt.DropCaller(&x.ctx.Context)
		x.ctx.End()
		in.release()
	}()
	in.handler.ServeHTTP(&x.writer, x.newRequest())
	return resp, nil
}

// describe words a panic for the host's log, with its stack if it is unwinding.
func describe(v any) error {
	stack := make([]byte, 4<<10)
	return errors.New("panic: " + rt.Describe(v) + "\n" + string(stack[:runtime.Stack(stack, false)]))
}

// A requestContext ends when the client leaves or the handler returns.
type requestContext struct {
	caller.Context
	x *exchange
	// probe, if it is not nil, is what Done returns, without having the scheduler watch the client.
	probe chan struct{}
}

type exchangeKey struct{}

func (c *requestContext) Value(key any) any {
	switch key {
	case exchangeKey{}:
		return c.x
	case http.ServerContextKey:
		// Without one, httputil.ReverseProxy takes itself to be in a test, and passes off a part of a body as the whole.
		return struct{}{}
	}
	return nil
}

func (c *requestContext) Done() <-chan struct{} {
	if c.probe != nil {
		return c.probe
	}
	return c.Context.Done()
}

// endsOtherwise reports whether ctx can end while the client is still there.
func (c *requestContext) endsOtherwise(ctx context.Context) bool {
	if ctx == context.Context(c) {
		return false
	}
	rt.Hold()
	defer rt.Release()
	c.probe = make(chan struct{})
	defer func() { c.probe = nil }()
	done := ctx.Done()
	return done != nil && done != c.probe
}
