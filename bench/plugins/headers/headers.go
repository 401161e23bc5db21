// Package headers is middleware in Traefik's convention that sets and removes headers.
package headers

import (
	"context"
	"net/http"
)

// Config says what to change in each direction.
type Config struct {
	Request  Changes `json:"request"`
	Response Changes `json:"response"`
}

// Changes are the headers to set and to remove.
type Changes struct {
	Set    map[string]string `json:"set"`
	Remove []string          `json:"remove"`
}

func (c *Changes) apply(header http.Header) {
	for name, value := range c.Set {
		header.Set(name, value)
	}
	for _, name := range c.Remove {
		header.Del(name)
	}
}

// CreateConfig returns the defaults, which change nothing.
func CreateConfig() *Config { return &Config{} }

// New returns the middleware.
func New(_ context.Context, next http.Handler, config *Config, _ string) (http.Handler, error) {
	return &rewriter{next: next, config: config}, nil
}

type rewriter struct {
	next   http.Handler
	config *Config
}

func (h *rewriter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.config.Request.apply(r.Header)
	if changes := &h.config.Response; len(changes.Set)+len(changes.Remove) > 0 {
		w = &writer{ResponseWriter: w, changes: changes}
	}
	h.next.ServeHTTP(w, r)
}

// A writer changes a response's header just before it is sent.
type writer struct {
	http.ResponseWriter
	changes *Changes
	begun   bool
}

func (w *writer) WriteHeader(status int) {
	w.begun = true
	w.changes.apply(w.Header())
	w.ResponseWriter.WriteHeader(status)
}

func (w *writer) Write(p []byte) (int, error) {
	if !w.begun {
		w.WriteHeader(http.StatusOK)
	}
	return w.ResponseWriter.Write(p)
}
