package cordonhttp

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon/cordon/internal/httpwire"
)

// describe returns what the plugin may know of the request.
func (x *exchange) describe() httpwire.Request {
	r := x.r
	d := httpwire.Request{
		Line: httpwire.LineOf(r), Scheme: r.URL.Scheme, Authority: r.URL.Host, Proto: r.Proto, ProtoMajor: r.ProtoMajor, ProtoMinor: r.ProtoMinor,
		Pattern: r.Pattern, Close: r.Close, TransferEncoding: r.TransferEncoding,
		Header: x.hidden.remove(httpwire.Flatten(r.Header)), ResponseHeader: x.hidden.remove(x.initial),
	}
	rest := httpwire.Rest{Trailer: x.hidden.remove(httpwire.Flatten(r.Trailer)), PathValues: pathValues(r), TLS: describeTLS(r.TLS)}
	switch {
	case r.Body == nil || r.Body == http.NoBody:
	case x.withheld && r.ContentLength != 0:
		d.Body = httpwire.WithheldBody
	default:
		d.Body = httpwire.ClientBody
	}
	if !x.withheld {
		rest.PostForm = httpwire.Flatten(r.PostForm)
	}
	if len(rest.Trailer)+len(rest.PathValues)+len(rest.PostForm) > 0 || rest.TLS != nil {
		d.Rest = new(rest)
	}
	return d
}

// bulkOf returns about the memory that the client's part of a request takes in the plugin.
func bulkOf(r *httpwire.Request) int64 {
	l := &r.Line
	return r.FieldSize() + int64(len(l.Host)+len(l.RequestURI)+len(l.Path)+len(l.RawPath)+len(l.RawQuery))
}

func pathValues(r *http.Request) (values []httpwire.Field) {
	for _, rest, found := strings.Cut(r.Pattern, "{"); found; _, rest, found = strings.Cut(rest, "{") {
		name, _, _ := strings.Cut(rest, "}")
		if name = strings.TrimSuffix(name, "..."); name != "$" {
			values = append(values, httpwire.Field{Name: name, Value: r.PathValue(name)})
		}
	}
	return values
}

func describeTLS(s *tls.ConnectionState) *httpwire.TLS {
	if s == nil {
		return nil
	}
	encode := func(chain []*x509.Certificate) (der [][]byte) {
		for _, c := range chain {
			der = append(der, c.Raw)
		}
		return der
	}
	t := &httpwire.TLS{
		Version: s.Version, CipherSuite: s.CipherSuite, CurveID: uint16(s.CurveID), DidResume: s.DidResume, ECHAccepted: s.ECHAccepted,
		ServerName: s.ServerName, NegotiatedProtocol: s.NegotiatedProtocol, PeerCertificates: encode(s.PeerCertificates),
	}
	for _, chain := range s.VerifiedChains {
		t.VerifiedChains = append(t.VerifiedChains, encode(chain))
	}
	return t
}

// rebuild makes a clone of the request that of a pass, but for its body. Where a request goes is the host's
// choice, so the URL keeps its scheme, user and host, and its path cannot run into them.
func (x *exchange) rebuild(r *http.Request, in *httpwire.Pass) error {
	was, l, changes := httpwire.LineOf(x.r), &in.Line, x.hidden.remove(in.Header)
	if err := x.hidden.checkRequestFields(changes); err != nil {
		return err
	}
	if *l != was {
		if err := checkLine(&was, l); err != nil {
			return err
		}
	}
	u := r.URL
	u.Opaque, u.Path, u.RawPath, u.RawQuery, u.ForceQuery = l.Opaque, rooted(l.Path, was.Path), rooted(l.RawPath, was.RawPath), l.RawQuery, l.ForceQuery
	r.Method, r.Host, r.RemoteAddr, r.RequestURI = l.Method, l.Host, l.RemoteAddr, rooted(l.RequestURI, was.RequestURI)
	if r.Header == nil {
		r.Header = http.Header{}
	}
	httpwire.Apply(r.Header, changes)
	if err := new(headerSize).check(r.Header, changes); err != nil {
		return err
	}
	if len(in.Form)+len(in.PostForm) > 0 && !x.withheld {
		r.Form, r.PostForm = httpwire.Build(in.Form), httpwire.Build(in.PostForm)
	}
	return x.frame(r, in)
}

func rooted(path, was string) string {
	if path == was || path == "" || path[0] == '/' {
		return path
	}
	return "/" + path
}

// frame makes all that describes a request's body agree with the body.
func (x *exchange) frame(r *http.Request, in *httpwire.Pass) error {
	restore := func(name string) {
		if values, ok := x.r.Header[name]; ok {
			r.Header[name] = slices.Clone(values)
		} else {
			delete(r.Header, name)
		}
	}
	restore("Transfer-Encoding")
	if x.withheld {
		in.Body = httpwire.ClientBody
		restore("Content-Encoding")
	}
	switch in.Body {
	case httpwire.ClientBody:
		restore("Content-Length")
		return nil
	case httpwire.NoBody:
		r.ContentLength, r.TransferEncoding = 0, nil
	case httpwire.PluginBody:
		r.ContentLength, r.TransferEncoding = max(in.Line.ContentLength, -1), nil
		if in.Chunked {
			r.TransferEncoding = []string{"chunked"}
		}
	default:
		return errors.New("the plugin gave the request an unknown kind of body")
	}
	if r.GetBody = nil; r.ContentLength < 0 {
		delete(r.Header, "Content-Length")
	} else if _, ok := r.Header["Content-Length"]; ok {
		r.Header.Set("Content-Length", strconv.FormatInt(r.ContentLength, 10))
	}
	return nil
}
