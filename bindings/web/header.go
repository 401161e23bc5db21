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

// A concern is why a plugin cannot simply set a header.
type concern int

const (
	ordinary   concern = iota
	connection         // it is about the connection, which is the host's
	origins            // it speaks for a browser or a proxy
	evasion            // it would get round the grant's hosts or methods
)

func concernOf(name string) concern {
	// Some servers read an underscore as a hyphen.
	switch name = strings.ReplaceAll(strings.ToLower(name), "_", "-"); name {
	case "connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "http2-settings", "expect":
		return connection
	case "host", "x-http-method", "x-http-method-override", "x-method-override":
		return evasion
	}
	switch {
	case strings.HasPrefix(name, "proxy-"):
		return connection
	case name == "forwarded" || strings.HasPrefix(name, "sec-") || strings.HasPrefix(name, "x-forwarded-"):
		return origins
	}
	return ordinary
}

func checkField(f field, relay bool) error {
	switch c := concernOf(f.Name); {
	case !token.MatchString(f.Name):
		return report.Errorf(codeInvalid, "%.64q is not the name of a header", f.Name)
	case c == evasion:
		return report.Errorf(codeDenied, "denied: the header %.64s cannot be set", f.Name)
	case c != ordinary && !relay:
		return report.Errorf(codeDenied, "denied: the header %.64s cannot be set; to pass on a client's request, the grant needs relay", f.Name)
	case strings.ContainsFunc(f.Value, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }):
		return report.Errorf(codeInvalid, "the header %.64s holds a control character", f.Name)
	}
	return nil
}

func requestHeader(req *request, relay bool) (http.Header, error) {
	header, size := http.Header{}, len(req.Method)+len(req.URL)
	for _, f := range req.Header {
		size += len(f.Name) + len(f.Value) + len(": \r\n")
	}
	if size > maxHead {
		return nil, report.Errorf(codeLimit, "the request's URL and headers exceed %d bytes", maxHead)
	}
	for _, f := range req.Header {
		if err := checkField(f, relay); err != nil {
			return nil, err
		} else if concernOf(f.Name) != connection {
			header.Add(f.Name, f.Value)
		}
	}
	// The transport decompresses only if it chose the encoding itself.
	header.Del("Accept-Encoding")
	header.Del("Content-Length")
	return header, nil
}
