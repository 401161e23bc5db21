package http

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/cordon/cordon/kernel/internal/webcall"
)

// The host makes the connections, so no setting that concerns them has a default.
var DefaultTransport RoundTripper = new(Transport)

// transport leaves out DefaultTransport, and with it the need for a grant, in a
// kernel whose every Client is given a Transport.
func (c *Client) transport() RoundTripper {
	if c.Transport != nil {
		return c.Transport
	}
	if usual := defaultTransport(); usual != nil {
		return usual
	}
	return noTransport{}
}

// defaultTransport has its body from the compiler. It returns DefaultTransport if some Client needs it, or else nil.
func defaultTransport() RoundTripper

type noTransport struct{}

func (noTransport) RoundTrip(req *Request) (*Response, error) {
	req.closeBody()
	return nil, errors.New("http: the Client's Transport is nil, which the build could not foresee; set it to http.DefaultTransport")
}

// RoundTrip has the host send one request, and follow no redirect.
func (t *Transport) RoundTrip(req *Request) (*Response, error) {
	if req.URL == nil {
		req.closeBody()
		return nil, errors.New("http: nil Request.URL")
	}
	if other := t.alternateRoundTripper(req); other != nil {
		if resp, err := other.RoundTrip(req); err != ErrSkipAltProtocol {
			return resp, err
		}
	}
	defer req.closeBody()
	if err := t.checkRoute(req); err != nil {
		return nil, err
	}
	out, err := forHost(req)
	if err != nil {
		return nil, err
	}
	in, err := webcall.Exchange(req.Context(), out)
	if err != nil {
		return nil, err
	}
	resp := &Response{
		Status: in.Status, StatusCode: in.StatusCode, Proto: in.Proto, ProtoMajor: in.ProtoMajor, ProtoMinor: in.ProtoMinor,
		Header: Header{}, Body: NoBody, ContentLength: in.ContentLength, Uncompressed: in.Uncompressed, Request: req,
	}
	if len(in.Body) > 0 {
		resp.Body = io.NopCloser(bytes.NewReader(in.Body))
	}
	for _, f := range in.Header {
		resp.Header[f.Name] = append(resp.Header[f.Name], f.Value)
	}
	return resp, nil
}

// checkRoute refuses the settings that choose whom to talk to or to trust, since the host would not heed them.
func (t *Transport) checkRoute(req *Request) error {
	if scheme := req.URL.Scheme; scheme != "http" && scheme != "https" {
		return badStringError("unsupported protocol scheme", scheme)
	}
	if t.Proxy != nil {
		if proxy, err := t.Proxy(req); proxy != nil || err != nil {
			return cmp.Or(err, errors.New("http: the host makes a kernel's connections, through no proxy; leave Transport.Proxy unset"))
		}
	}
	if req.URL.Scheme == "https" && (t.hasCustomTLSDialer() || choosesPeers(t.TLSClientConfig)) {
		return errors.New("http: the host makes a kernel's TLS connections; set roots and certificates there, and not in the Transport")
	}
	return nil
}

func choosesPeers(c *tls.Config) bool {
	return c != nil && (c.RootCAs != nil || c.ServerName != "" || len(c.Certificates) > 0 ||
		c.GetClientCertificate != nil || c.VerifyPeerCertificate != nil || c.VerifyConnection != nil)
}

func forHost(req *Request) (out webcall.Request, err error) {
	out = webcall.Request{Method: cmp.Or(req.Method, MethodGet), URL: req.URL.String()}
	add := func(name, value string) { out.Header = append(out.Header, webcall.Field{Name: name, Value: value}) }
	hop := ""
	for r := req; r.Response != nil && r.Response.Request != nil; r = r.Response.Request {
		if !sameOrigin(r.Response.Request.URL, req.URL) {
			hop = webcall.Away
		}
	}
	add(webcall.Hop, hop)
	// These fields stand for headers, which it is for the host to refuse.
	if req.Host != "" && req.Host != req.URL.Host {
		add("Host", req.Host)
	}
	if len(req.Trailer) > 0 {
		add("Trailer", "")
	}
	for _, name := range slices.Sorted(maps.Keys(req.Header)) {
		for _, value := range req.Header[name] {
			add(name, value)
		}
	}
	if req.Body != nil {
		out.Body, err = io.ReadAll(req.Body)
	}
	return out, err
}

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host)
}

// A Transport holds no connection, and so has none to set up or to close.

func (*Transport) onceSetNextProtoDefaults() {}
func (*Transport) CloseIdleConnections()     {}
func (*Transport) CancelRequest(*Request)    {}

// These fail to listen, and so need none of the code that serves.

func (s *Server) ListenAndServe() error { return s.listen(":http") }

func (s *Server) ListenAndServeTLS(_, _ string) error { return s.listen(":https") }

func (s *Server) listen(port string) error {
	if s.shuttingDown() {
		return ErrServerClosed
	}
	_, err := net.Listen("tcp", cmp.Or(s.Addr, port))
	return err
}
