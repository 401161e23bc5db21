package serve

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/url"

	"github.com/cordon/cordon/internal/httpwire"
)

func (x *exchange) newRequest() *http.Request {
	in := x.request
	l := &in.Line
	blank := http.Request{
		Method: l.Method, Host: l.Host, RemoteAddr: l.RemoteAddr, RequestURI: l.RequestURI, ContentLength: l.ContentLength,
		URL:   &url.URL{Scheme: in.Scheme, Host: in.Authority, Opaque: l.Opaque, Path: l.Path, RawPath: l.RawPath, RawQuery: l.RawQuery, ForceQuery: l.ForceQuery},
		Proto: in.Proto, ProtoMajor: in.ProtoMajor, ProtoMinor: in.ProtoMinor, Pattern: in.Pattern,
		Header: httpwire.Build(in.Header), TransferEncoding: in.TransferEncoding, Close: in.Close, Body: http.NoBody,
	}
	r := blank.WithContext(&x.ctx)
	if in.Body != httpwire.NoBody {
		r.Body, x.body.request = &x.body, r
	}
	if rest := in.Rest; rest != nil {
		r.Trailer, r.PostForm, r.TLS = buildIfAny(rest.Trailer), buildIfAny(rest.PostForm), connectionState(rest.TLS)
		for _, f := range rest.PathValues {
			r.SetPathValue(f.Name, f.Value)
		}
	}
	return r
}

func buildIfAny(fields []httpwire.Field) map[string][]string {
	if len(fields) == 0 {
		return nil
	}
	return httpwire.Build(fields)
}

func connectionState(t *httpwire.TLS) *tls.ConnectionState {
	if t == nil {
		return nil
	}
	state := &tls.ConnectionState{
		Version: t.Version, CipherSuite: t.CipherSuite, CurveID: tls.CurveID(t.CurveID), DidResume: t.DidResume, ECHAccepted: t.ECHAccepted,
		ServerName: t.ServerName, NegotiatedProtocol: t.NegotiatedProtocol, HandshakeComplete: true,
		NegotiatedProtocolIsMutual: true, //nolint:staticcheck // as crypto/tls sets it
	}
	if parseChain != nil {
		state.PeerCertificates = parseChain(t.PeerCertificates)
		for _, chain := range t.VerifiedChains {
			state.VerifiedChains = append(state.VerifiedChains, parseChain(chain))
		}
	}
	return state
}

var parseChain func(der [][]byte) []*x509.Certificate

// ParseCertificates links their parser, for a plugin that names a field which has them.
func ParseCertificates() {
	parseChain = func(der [][]byte) (chain []*x509.Certificate) {
		for _, one := range der {
			c, err := x509.ParseCertificate(one)
			if err != nil {
				panic(err) // the host has parsed it
			}
			chain = append(chain, c)
		}
		return chain
	}
}
