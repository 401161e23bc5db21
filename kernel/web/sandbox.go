//go:build cordon

package web

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/cordon/cordon/kernel/internal/webcall"
)

func do(req *http.Request) (*http.Response, error) {
	out, err := encode(req)
	var in webcall.Response
	if err == nil {
		in, err = webcall.Exchange(req.Context(), out)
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

func encode(req *http.Request) (out webcall.Request, err error) {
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
		out.Header = append(out.Header, webcall.Field{Name: "Host", Value: req.Host})
	}
	if len(req.Trailer) > 0 {
		out.Header = append(out.Header, webcall.Field{Name: "Trailer", Value: ""})
	}
	for _, name := range slices.Sorted(maps.Keys(req.Header)) {
		for _, value := range req.Header[name] {
			out.Header = append(out.Header, webcall.Field{Name: name, Value: value})
		}
	}
	if req.Body != nil {
		out.Body, err = io.ReadAll(req.Body)
	}
	return out, err
}
