package main

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

var headerName = regexp.MustCompile("^[-!#$%&'*+.^_`|~0-9A-Za-z]+$")

// sentURIKey leads to the RequestURI that the client sent.
type sentURIKey struct{}

// withForwarding replaces what a client says of its own origin with what the server knows.
// That comes before the plugins, so that they can trust those headers, and change them.
func withForwarding(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		dropConnectionHeaders(r.Header)
		for name := range r.Header {
			if isForwarding(name) {
				delete(r.Header, name)
			}
		}
		if client, _, err := net.SplitHostPort(r.RemoteAddr); err == nil {
			r.Header.Set("X-Real-Ip", client)
		}
		if r.Host != "" {
			r.Header.Set("X-Forwarded-Host", r.Host)
		}
		r.Header.Set("X-Forwarded-Port", cmp.Or((&url.URL{Host: r.Host}).Port(), "80"))
		r.Header.Set("X-Forwarded-Proto", "http")
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), sentURIKey{}, r.RequestURI)))
	})
}

// isForwarding takes _ for -, as servers in the manner of CGI do.
func isForwarding(name string) bool {
	name = strings.ReplaceAll(strings.ToLower(name), "_", "-")
	return strings.HasPrefix(name, "x-forwarded-") || name == "forwarded" || name == "x-real-ip"
}

// dropConnectionHeaders removes the headers that Connection names, and their names from it.
// If that were left to the proxy, a client could have it remove a header that a plugin had set.
func dropConnectionHeaders(h http.Header) {
	var kept []string
	for _, line := range h["Connection"] {
		for option := range strings.SplitSeq(line, ",") {
			switch option = strings.TrimSpace(option); strings.ToLower(option) {
			case "upgrade", "te", "close", "keep-alive":
				kept = append(kept, option)
			default:
				h.Del(option)
			}
		}
	}
	h.Del("Connection")
	if kept != nil {
		h.Set("Connection", strings.Join(kept, ", "))
	}
	// A tunnel of HTTP/2 would carry requests that no plugin saw.
	if strings.Contains(strings.ToLower(h.Get("Upgrade")), "h2c") {
		h.Del("Upgrade")
	}
}
