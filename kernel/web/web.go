// Package web makes HTTP requests through a plugin's host.
//
//	var forecast Forecast
//	err := web.GetJSON(ctx, "https://api.example.com/forecast", &forecast)
//
// It needs the capability net.http, whose grant names the hosts, and a policy
// that allows async bindings. A request parks only its own goroutine. Bodies
// cross whole, so a response has arrived completely when it is returned. Under
// go test, supply the server with kerneltest.WithWeb.
package web

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/cordon/cordon/kernel"
)

// The error of a request is a *url.Error, in which errors.Is finds these, or the error of its context.
var (
	// ErrDenied is for a request or a redirect that the grant does not allow.
	ErrDenied error = &kernel.Error{Code: "web.denied", Message: "denied"}
	// ErrLimit is for a request or a response that is too large, or too many redirects.
	ErrLimit error = &kernel.Error{Code: "web.limit", Message: "beyond a limit of the grant"}
	// ErrTimeout says that the grant's time for one request has passed.
	ErrTimeout error = &kernel.Error{Code: "web.timeout", Message: "timed out"}
)

// Do sends a request and follows redirects, as an http.Client does. Any status
// is a response and not an error. It gives up when the request's context ends.
func Do(req *http.Request) (*http.Response, error) { return do(req) }

// Get sends a GET request.
func Get(ctx context.Context, url string) (*http.Response, error) {
	return send(ctx, http.MethodGet, url, http.Header{}, nil)
}

// Post sends a POST request.
func Post(ctx context.Context, url, contentType string, body io.Reader) (*http.Response, error) {
	return send(ctx, http.MethodPost, url, http.Header{"Content-Type": {contentType}}, body)
}

func send(ctx context.Context, method, url string, header http.Header, body io.Reader) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		return nil, err
	}
	req.Header = header
	return Do(req)
}

const jsonType = "application/json"

// GetJSON sends a GET request, and decodes the response into out. A status
// outside 200 to 299 is a [*StatusError].
func GetJSON(ctx context.Context, url string, out any) error {
	return exchangeJSON(ctx, http.MethodGet, url, http.Header{}, nil, out)
}

// PostJSON sends in as JSON, and goes on as [GetJSON] does. If out is nil the response's body is ignored.
func PostJSON(ctx context.Context, url string, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	return exchangeJSON(ctx, http.MethodPost, url, http.Header{"Content-Type": {jsonType}}, bytes.NewReader(body), out)
}

func exchangeJSON(ctx context.Context, method, url string, header http.Header, body io.Reader, out any) error {
	header.Set("Accept", jsonType)
	resp, err := send(ctx, method, url, header, body)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	switch {
	case err != nil:
		return err
	case resp.StatusCode/100 != 2:
		return &StatusError{resp.StatusCode, resp.Status, data}
	case out == nil || resp.StatusCode == http.StatusNoContent:
		return nil
	}
	return json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), out)
}

// A StatusError is a response that does not report success.
type StatusError struct {
	StatusCode int
	Status     string // such as "404 Not Found"
	Body       []byte
}

// Error gives the status.
func (e *StatusError) Error() string { return "the server answered " + e.Status }
