package main

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/cordon/cordon/bench/plugins/headers"
)

// rewrites configures the middleware.
var rewrites = headers.Config{
	Request: headers.Changes{
		Set:    map[string]string{"X-Tenant": "acme", "X-Environment": "production", "Cache-Control": "no-cache"},
		Remove: []string{"Cookie", "Referer"},
	},
	Response: headers.Changes{
		Set:    map[string]string{"Strict-Transport-Security": "max-age=31536000", "X-Frame-Options": "DENY", "X-Content-Type-Options": "nosniff"},
		Remove: []string{"Server", "X-Powered-By"},
	},
}

var (
	browserHeader = http.Header{
		"Accept":                    {"text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8"},
		"Accept-Encoding":           {"gzip, deflate, br, zstd"},
		"Accept-Language":           {"en-GB,en;q=0.9"},
		"Cache-Control":             {"max-age=0"},
		"Cookie":                    {"session=4f2c9a7e1b8d4c60a3e5f7091d2b6c84; theme=dark; consent=1"},
		"Referer":                   {"https://shop.example.org/catalogue"},
		"Sec-Fetch-Dest":            {"document"},
		"Sec-Fetch-Mode":            {"navigate"},
		"Sec-Fetch-Site":            {"same-origin"},
		"Sec-Fetch-User":            {"?1"},
		"Upgrade-Insecure-Requests": {"1"},
		"User-Agent":                {"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"},
	}
	sitePage   = bytes.Repeat([]byte("<p>a widget</p>\n"), 64)
	siteHeader = http.Header{
		"Content-Length": {strconv.Itoa(len(sitePage))},
		"Content-Type":   {"text/html; charset=utf-8"},
		"Server":         {"shop/2.4"},
		"X-Powered-By":   {"Go"},
	}
)

func browserRequest() *http.Request {
	r, err := http.NewRequest(http.MethodGet, "http://shop.example.org/products/42?colour=blue", nil)
	if err != nil {
		panic(err)
	}
	r.Header = browserHeader.Clone()
	return r
}

// An exchange is the headers that must reach the site and the client. One with no values must be absent.
type exchange struct{ request, response http.Header }

var (
	rewritten = exchange{changed(browserHeader, rewrites.Request), changed(siteHeader, rewrites.Response)}
	untouched = exchange{browserHeader, siteHeader}
)

func changed(header http.Header, c headers.Changes) http.Header {
	header = header.Clone()
	for name, value := range c.Set {
		header[name] = []string{value}
	}
	for _, name := range c.Remove {
		header[name] = nil
	}
	return header
}

// ServeHTTP is the site behind the middleware. It refuses a request that is not the expected one.
func (e exchange) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := checkHeader(r.Header, e.request); err != nil {
		http.Error(w, "the request's "+err.Error(), http.StatusBadRequest)
		return
	}
	for name, values := range siteHeader {
		w.Header().Set(name, values[0])
	}
	_, _ = w.Write(sitePage) // the client notices
}

func (e exchange) checkResponse(status int, header http.Header, body []byte) error {
	if status != http.StatusOK || !bytes.Equal(body, sitePage) {
		return fmt.Errorf("got status %d and %.100q, want the page", status, body)
	}
	if err := checkHeader(header, e.response); err != nil {
		return fmt.Errorf("the response's %w", err)
	}
	return nil
}

func checkHeader(got, want http.Header) error {
	for name, values := range want {
		if !slices.Equal(got[name], values) {
			return fmt.Errorf("%s is %q, want %q", name, got[name], values)
		}
	}
	return nil
}
