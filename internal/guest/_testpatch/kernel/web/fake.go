package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/cordon/cordon/kernel/internal/native"
)

const maxFakeRequests = 10

func do(req *http.Request) (*http.Response, error) {
	transport, ok := req.Context().Value(native.TransportKey{}).(http.RoundTripper)
	if !ok {
		return nil, fmt.Errorf("%w: in a test, supply a server with kerneltest.WithWeb", ErrDenied)
	}
	method := cmp.Or(req.Method, http.MethodGet)
	for n := 1; ; n++ {
		resp, err := transport.RoundTrip(req)
		var next *http.Request
		if err == nil {
			next, err = redirection(req, resp)
		}
		if next != nil && n == maxFakeRequests {
			err = errors.New("stopped after 10 redirects")
		}
		if err != nil {
			return nil, &url.Error{Op: method[:1] + strings.ToLower(method[1:]), URL: req.URL.Redacted(), Err: err}
		}
		if next == nil {
			return resp, nil
		}
		req = next
	}
}

// redirection returns the request that resp asks for, or nil.
func redirection(req *http.Request, resp *http.Response) (*http.Request, error) {
	location := resp.Header.Get("Location")
	if location == "" {
		return nil, nil
	}
	var err error
	next := req.Clone(req.Context())
	switch resp.StatusCode {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther:
		next.Body, next.GetBody, next.ContentLength = nil, nil, 0
		if req.Method != http.MethodHead {
			next.Method = http.MethodGet
		}
		next.Header.Del("Content-Type")
	case http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		if req.GetBody != nil {
			next.Body, err = req.GetBody()
		} else if req.Body != nil && req.Body != http.NoBody {
			return nil, nil // it cannot be sent again
		}
	default:
		return nil, nil
	}
	next.Host = ""
	if err == nil {
		next.URL, err = req.URL.Parse(location)
	}
	return next, err
}
