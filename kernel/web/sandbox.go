//go:build cordon

package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/cordon/cordon/kernel"
)

// What crosses to the host and back.
type (
	field   struct{ Name, Value string }
	request struct {
		Method, URL string
		Header      []field
		Body        []byte
	}
	response struct {
		Method, URL            string // of the last request, after redirects
		Status, Proto          string
		StatusCode             int
		ProtoMajor, ProtoMinor int
		Header                 []field
		Body                   []byte
		ContentLength          int64
		Uncompressed           bool
	}
	failure struct{ Code, Message string }
)

const extern = "the compiler replaces this body"

//cordon:extern cordon.web.do net.http Network,Allocates async
func hostDo(id int64, req request) (response, failure) { panic(extern) }

//cordon:extern cordon.web.cancel net.http Network
func hostCancel(id int64) { panic(extern) }

// requests numbers them for hostCancel.
var requests int64

func do(req *http.Request) (*http.Response, error) {
	out, err := encode(req)
	var in response
	if err == nil {
		in, err = exchange(req.Context(), out)
	}
	if err != nil {
		return nil, &url.Error{Op: out.Method[:1] + strings.ToLower(out.Method[1:]), URL: req.URL.Redacted(), Err: err}
	}
	resp := &http.Response{
		Status: in.Status, StatusCode: in.StatusCode, Proto: in.Proto, ProtoMajor: in.ProtoMajor, ProtoMinor: in.ProtoMinor,
		Header: http.Header{}, Body: io.NopCloser(bytes.NewReader(in.Body)),
		ContentLength: in.ContentLength, Uncompressed: in.Uncompressed, Request: req,
	}
	for _, f := range in.Header {
		resp.Header[f.Name] = append(resp.Header[f.Name], f.Value)
	}
	if in.URL != out.URL || in.Method != out.Method {
		if last, err := http.NewRequestWithContext(req.Context(), in.Method, in.URL, nil); err == nil {
			resp.Request = last
		}
	}
	return resp, nil
}

func encode(req *http.Request) (out request, err error) {
	out.Method = cmp.Or(req.Method, http.MethodGet)
	if req.Body != nil {
		defer req.Body.Close()
	}
	if req.URL == nil {
		return out, errors.New("the request has no URL")
	}
	out.URL = req.URL.String()
	// These fields stand for headers, which it is for the host to refuse.
	if req.Host != "" && req.Host != req.URL.Host {
		out.Header = append(out.Header, field{"Host", req.Host})
	}
	if len(req.Trailer) > 0 {
		out.Header = append(out.Header, field{"Trailer", ""})
	}
	for _, name := range slices.Sorted(maps.Keys(req.Header)) {
		for _, value := range req.Header[name] {
			out.Header = append(out.Header, field{name, value})
		}
	}
	if req.Body != nil {
		out.Body, err = io.ReadAll(req.Body)
	}
	return out, err
}

func exchange(ctx context.Context, req request) (response, error) {
	if ctx.Err() != nil {
		return response{}, context.Cause(ctx)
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
		return response{}, context.Cause(ctx)
	default:
		return response{}, hostError{&kernel.Error{Code: f.Code, Message: f.Message}}
	}
}

// A hostError answers url.Error's method Timeout.
type hostError struct{ cause *kernel.Error }

func (e hostError) Error() string { return e.cause.Message }
func (e hostError) Unwrap() error { return e.cause }
func (e hostError) Timeout() bool { return e.cause.Is(ErrTimeout) }
