package web

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/cordon/cordon/bindings/internal/report"
)

// maxHead bounds the URL and headers of a request, and the headers of a response.
const maxHead = 64 << 10

// A field is one value of a header, as it crosses.
type field struct{ Name, Value string }

var token = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")

// forbidden reports whether a header concerns the connection, speaks for a
// browser or a proxy, or would get round the grant's hosts or methods.
func forbidden(name string) bool {
	// Some servers read an underscore as a hyphen.
	switch name = strings.ReplaceAll(strings.ToLower(name), "_", "-"); name {
	case "connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "http2-settings", "expect",
		"host", "forwarded", "x-http-method", "x-http-method-override", "x-method-override":
		return true
	}
	return strings.HasPrefix(name, "proxy-") || strings.HasPrefix(name, "sec-") || strings.HasPrefix(name, "x-forwarded-")
}

func checkField(f field) error {
	switch {
	case !token.MatchString(f.Name):
		return report.Errorf(codeInvalid, "%.64q is not the name of a header", f.Name)
	case forbidden(f.Name):
		return report.Errorf(codeDenied, "denied: the header %.64s cannot be set", f.Name)
	case strings.ContainsFunc(f.Value, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }):
		return report.Errorf(codeInvalid, "the header %.64s holds a control character", f.Name)
	}
	return nil
}

func requestHeader(req *request) (http.Header, error) {
	header, size := http.Header{}, len(req.Method)+len(req.URL)
	for _, f := range req.Header {
		size += len(f.Name) + len(f.Value) + len(": \r\n")
	}
	if size > maxHead {
		return nil, report.Errorf(codeLimit, "the request's URL and headers exceed %d bytes", maxHead)
	}
	for _, f := range req.Header {
		if err := checkField(f); err != nil {
			return nil, err
		}
		header.Add(f.Name, f.Value)
	}
	// The transport decompresses only if it chose the encoding itself.
	header.Del("Accept-Encoding")
	header.Del("Content-Length")
	return header, nil
}
