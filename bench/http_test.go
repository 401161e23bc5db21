package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/cordon/cordon/bench/plugins/headers"
)

func startServer(t *testing.T, handler http.Handler) (address string) {
	t.Helper()
	server, err := serve(handler)
	check(t, err)
	t.Cleanup(func() { check(t, server.Close()) })
	return server.Addr
}

func TestMiddlewareRewrites(t *testing.T) {
	bin := t.TempDir()
	for _, peer := range append([]string{native}, cordons...) {
		t.Run(peer, func(t *testing.T) {
			if peer != native && !long {
				t.Skip("building net/http is slow: set CORDON_LONG=1")
			}
			check(t, peerNamed(peer).prepare(bin, middleware))
			j := job{Peer: peer, Program: middleware, Bin: bin}
			for _, next := range []http.Handler{rewritten, newProxy(startServer(t, rewritten))} {
				handler, err := j.wrap(t.Context(), rewrites, next)
				check(t, err)
				check(t, caller(t.Context(), handler)())
				_, err = press(startServer(t, handler), rewritten, 0)
				check(t, err)
			}
		})
	}
}

func TestWrongExchangeIsAnError(t *testing.T) {
	for want, config := range map[string]headers.Config{
		"the request's Cookie":  {Request: headers.Changes{Set: rewrites.Request.Set, Remove: []string{"Referer"}}, Response: rewrites.Response},
		"the response's Server": {Request: rewrites.Request, Response: headers.Changes{Set: rewrites.Response.Set, Remove: []string{"X-Powered-By"}}},
	} {
		handler, err := headers.New(t.Context(), rewritten, &config, middleware)
		check(t, err)
		_, overNetwork := press(startServer(t, handler), rewritten, 0)
		for _, err := range []error{overNetwork, caller(t.Context(), handler)()} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error about %s", err, want)
			}
		}
	}
}
