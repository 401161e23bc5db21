package web

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/internal/report"
	"github.com/cordon/cordon/internal/origin"
)

// The codes that package kernel/web knows.
const (
	codeDenied   = "web.denied"
	codeInvalid  = "web.invalid"
	codeLimit    = "web.limit"
	codeTimeout  = "web.timeout"
	codeCanceled = "web.canceled"
	codeFailed   = "web.failed"
)

const maxRedirects = 10

// A request whose first field is hopField is one hop of the plugin's own http.Client, which
// follows the redirects. Its value is hopAway if one from another origin led to it.
const (
	hopField = ":hop"
	hopAway  = "away"
)

// What crosses from the plugin and back.
type (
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
)

// An exchange is one request of a plugin's, with its redirects. It is the
// transport of its own http.Client, so no hop can avoid the checks.
type exchange struct {
	*permit
	call      *cordon.HostCall
	transport *http.Transport

	redirects int
	first     origin.Origin
	left      bool        // whether a redirect has led away from first
	mask      mask        // of the credentials that were sent
	withheld  http.Header // the range that the last hop did not ask for, or nil
	event     cordon.AuditEvent
}

func (c *Client) do(ctx context.Context, id int64, req request) (response, report.Failure) {
	x := &exchange{call: cordon.HostCallFrom(ctx)}
	x.permit, _ = x.call.Params().(*permit)
	if x.permit == nil {
		return response{}, report.Failure{Code: codeDenied, Message: "denied: there is no grant"}
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(x.Timeout))
	defer cancel()
	defer c.track(flightKey{x.call.RunID(), id}, cancel)()

	u, _ := url.Parse(req.URL) // run reports the error
	x.begin(req.Method, u)
	resp, err := x.run(ctx, &req)
	if err != nil {
		return response{}, report.Done(x.call, x.event, x.public(ctx, err))
	}
	x.event.Fields["bytes"] = strconv.Itoa(len(resp.Body))
	return resp, report.Done(x.call, x.event, nil)
}

// begin opens the audit event of a hop. A query or a user's name may be secret, so it has neither.
func (x *exchange) begin(method string, u *url.URL) {
	resource := "url:malformed"
	if u != nil {
		place := (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
		// Redaction would take all that precedes an @ in the path for a user and a
		// password, and what follows it would then pass for the host.
		resource = strings.ReplaceAll(x.mask.text(place), "@", "%40")
	}
	x.event = cordon.AuditEvent{Resource: resource, Start: time.Now(), Fields: map[string]string{"method": method}}
}

func (x *exchange) run(ctx context.Context, in *request) (response, error) {
	client := &http.Client{Transport: x, CheckRedirect: x.redirect}
	if len(in.Header) > 0 && in.Header[0].Name == hopField {
		x.left, in.Header = in.Header[0].Value == hopAway, in.Header[1:]
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	header, err := requestHeader(in, x.Relay)
	if err != nil {
		return response{}, err
	}
	if int64(len(in.Body)) > int64(x.MaxRequest) {
		return response{}, report.Errorf(codeLimit, "the request's body exceeds %v", x.MaxRequest)
	}
	req, err := http.NewRequestWithContext(context.WithValue(ctx, requestKey{}, ctx), in.Method, in.URL, bytes.NewReader(in.Body))
	if err != nil {
		return response{}, report.Errorf(codeInvalid, "the request's method or URL is malformed")
	}
	req.Header = header
	if x.transport, err = x.pool.take(ctx); err != nil {
		return response{}, err
	}
	defer x.pool.put(x.transport)
	resp, err := client.Do(req)
	if err != nil {
		return response{}, err
	}
	defer resp.Body.Close()
	if err := x.mask.checkWhole(resp); err != nil {
		return response{}, err
	}
	out, err := x.receive(resp)
	if err == nil && x.withheld != nil {
		cutRange(&out, x.withheld)
	}
	return out, err
}

// RoundTrip checks one hop, adds the credentials that are due, and sends it.
func (x *exchange) RoundTrip(req *http.Request) (*http.Response, error) {
	o, err := x.check(req)
	if err != nil {
		return nil, err
	}
	if x.redirects == 0 {
		x.first = o
	}
	// The transport may still read a request after it returns, so this one is its own.
	req = req.Clone(req.Context())
	x.left = x.left || o != x.first
	if x.left {
		// net/http keeps these for another port, scheme or subdomain.
		req.Header.Del("Authorization")
		req.Header.Del("Cookie")
	}
	for _, cred := range x.credentials {
		if cred.origin == o && !x.left {
			req.Header.Set(cred.field.Name, cred.field.Value)
			if x.redirects == 0 {
				x.mask = append(x.mask, cred.spellings...)
			}
		}
	}
	x.withheld = nil
	if len(x.mask) > 0 {
		x.withheld = withholdRange(req)
	}
	resp, err := x.send(req)
	if err != nil {
		return nil, err
	}
	x.event.Fields["status"] = strconv.Itoa(resp.StatusCode)
	if resp.StatusCode == http.StatusSwitchingProtocols {
		// Its body would be the connection itself, which no context ends.
		resp.Body.Close()
		return nil, report.Errorf(codeFailed, "the server switched protocols")
	}
	return resp, nil
}

// redirect audits the hop that has ended, and prepares the next.
func (x *exchange) redirect(next *http.Request, via []*http.Request) error {
	x.event.Duration = time.Since(x.event.Start)
	err := x.call.Audit(x.event)
	x.redirects++
	x.begin(next.Method, next.URL)
	if via[0].Header.Get("Referer") == "" {
		next.Header.Del("Referer")
	}
	o, _ := origin.Of(next.URL) // RoundTrip reports the error
	switch target := next.URL.String(); {
	case err != nil:
		return err
	case x.redirects > maxRedirects:
		return report.Errorf(codeLimit, "more than %d redirects", maxRedirects)
	case o != x.first && x.mask.text(target) != target:
		x.event.Resource = "url:withheld"
		return report.Errorf(codeDenied, "denied: a redirect would take the host's credential elsewhere")
	}
	return nil
}

func (x *exchange) receive(resp *http.Response) (response, error) {
	out := response{
		Method: resp.Request.Method, URL: x.mask.text(resp.Request.URL.String()),
		Status: x.mask.text(resp.Status), StatusCode: resp.StatusCode,
		Proto: resp.Proto, ProtoMajor: resp.ProtoMajor, ProtoMinor: resp.ProtoMinor,
		ContentLength: resp.ContentLength, Uncompressed: resp.Uncompressed,
	}
	size := len(out.URL) + len(out.Status)
	for _, name := range slices.Sorted(maps.Keys(resp.Header)) {
		if name == "Set-Cookie" && len(x.mask) > 0 {
			continue // a session is as good as the credential that opened it
		}
		for _, value := range resp.Header[name] {
			out.Header = append(out.Header, field{name, x.mask.text(value)})
			size += len(name) + len(value) + 32 // with a field's own size
		}
	}
	tooLarge := report.Errorf(codeLimit, "the response's body exceeds %v", x.MaxResponse)
	if resp.ContentLength > int64(x.MaxResponse) && out.Method != http.MethodHead {
		return response{}, tooLarge
	}
	if err := x.call.ReserveMemory(int64(size)); err != nil {
		return response{}, err
	}
	body, err := io.ReadAll(&meter{resp.Body, x.call, int64(x.MaxResponse), tooLarge})
	out.Body = x.mask.bytes(body)
	return out, err
}

// A meter bounds a body, and counts it as the plugin's memory while the host holds it.
type meter struct {
	body     io.Reader
	call     *cordon.HostCall
	left     int64
	tooLarge error
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.body.Read(p)
	m.left -= int64(n)
	if m.left < 0 {
		return 0, m.tooLarge
	}
	return n, cmp.Or(m.call.ReserveMemory(int64(n)), err)
}

// public chooses what the plugin learns. The errors of net/http hold addresses,
// whole URLs and pieces of responses.
func (x *exchange) public(ctx context.Context, err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	known, isKnown := errors.AsType[*cordon.PublicError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	e := &cordon.PublicError{Code: codeFailed, Message: "the connection failed, or the response is malformed", Cause: err}
	// A socket can notice the deadline before the context does.
	deadline, bounded := ctx.Deadline()
	overdue := bounded && ctx.Err() == nil && !time.Now().Before(deadline)
	switch {
	case isKnown && known.Code != codeFailed:
		*e = *known
	case overdue || errors.Is(ctx.Err(), context.DeadlineExceeded):
		e.Code, e.Message = codeTimeout, "the request timed out"
	case ctx.Err() != nil:
		e.Code, e.Message = codeCanceled, "the request was canceled"
	case isKnown:
		*e = *known
	case untrusted:
		e.Message = "the server's certificate is not trusted"
	}
	e.Message = x.mask.text(e.Message)
	if e.Cause != nil {
		e.Cause = errors.New(x.mask.text(e.Cause.Error()))
	}
	if x.redirects > 0 {
		e.Message = "after a redirect: " + e.Message
	}
	return e
}
