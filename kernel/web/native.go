//go:build !cordon

package web

import (
	"fmt"
	"net/http"

	"github.com/cordon/cordon/kernel/internal/native"
)

func do(req *http.Request) (*http.Response, error) {
	transport, ok := req.Context().Value(native.TransportKey{}).(http.RoundTripper)
	if !ok {
		return nil, fmt.Errorf("%w: outside the sandbox, supply a server with kerneltest.WithWeb", ErrDenied)
	}
	return (&http.Client{Transport: transport}).Do(req)
}
