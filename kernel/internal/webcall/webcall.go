//go:build cordon

// Package webcall calls the host's web binding, for package web and for the Transport of net/http.
package webcall

import (
	"context"

	"github.com/cordon/cordon/kernel"
)

// What crosses to the host and back.
type (
	Field   struct{ Name, Value string }
	Request struct {
		Method, URL string
		Header      []Field
		Body        []byte
	}
	Response struct {
		Method, URL            string // of the last request, after redirects
		Status, Proto          string
		StatusCode             int
		ProtoMajor, ProtoMinor int
		Header                 []Field
		Body                   []byte
		ContentLength          int64
		Uncompressed           bool
	}
	failure struct{ Code, Message string }
)

// A request that has the field Hop asks the host to follow no redirect. Its value is Away
// if a redirect from another origin led to it, and the host then adds no credential.
const (
	Hop  = ":hop"
	Away = "away"
)

const extern = "the compiler replaces this body"

//cordon:extern cordon.web.do net.http Network,Allocates async
func hostDo(id int64, req Request) (Response, failure) { panic(extern) }

//cordon:extern cordon.web.cancel net.http Network
func hostCancel(id int64) { panic(extern) }

// requests numbers them for hostCancel.
var requests int64

// Exchange sends a request. It gives up when ctx ends.
func Exchange(ctx context.Context, req Request) (Response, error) {
	if ctx.Err() != nil {
		return Response{}, context.Cause(ctx)
	}
	requests++
	id := requests
	if ctx.Done() != nil {
		// The host then replies at once, so no goroutine is left waiting for it.
		defer context.AfterFunc(ctx, func() { hostCancel(id) })()
	}
	switch resp, f := hostDo(id, req); {
	case f.Code == "":
		return resp, nil
	case ctx.Err() != nil:
		return Response{}, context.Cause(ctx)
	default:
		return Response{}, hostError{&kernel.Error{Code: f.Code, Message: f.Message}}
	}
}

// A hostError answers url.Error's method Timeout.
type hostError struct{ cause *kernel.Error }

func (e hostError) Error() string { return e.cause.Message }
func (e hostError) Unwrap() error { return e.cause }
func (e hostError) Timeout() bool { return e.cause.Code == "web.timeout" }
