package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"path/filepath"
	"strconv"
	"time"
)

const (
	// middleware is the program that is measured, with one of these behind it.
	middleware = "headers"
	proxied    = "reverse proxy"
	oneWay     = "reverse proxy, with no change to the response"
	inProcess  = "handler"
	noNetwork  = "no network"

	// In a round, each front is kept busy for pressTime, in each of several turns.
	pressTime = 500 * time.Millisecond
	turns     = 3
)

func (s *suite) http() error {
	names := s.among(append([]string{native}, cordons...))
	var jobs []job
	for _, name := range names {
		jobs = append(jobs, job{Task: "request", Peer: name, Program: middleware})
	}
	if err := s.repeat(jobs); err != nil { // which builds the plugin
		return err
	}

	upstream, err := serve(rewritten)
	if err != nil {
		return err
	}
	defer upstream.Close()
	var others []front
	if s.traefik != "" {
		bareUpstream, err := serve(untouched)
		if err != nil {
			return err
		}
		defer bareUpstream.Close()
		if s.traefikVersion, err = traefikVersion(s.traefik); err != nil {
			return err
		}
		dir := filepath.Join(s.bin, "traefik")
		if err := configureTraefik(dir, bareUpstream.Addr, upstream.Addr); err != nil {
			return err
		}
		var stop func()
		if others, stop, err = startTraefik(s.traefik, dir); err != nil {
			return err
		}
		defer stop()
	}
	for range s.rounds {
		fronts, stop, err := s.startFronts(names, upstream.Addr)
		if err != nil {
			return err
		}
		if err := errors.Join(s.pressInTurn(append(fronts, others...)), stop()); err != nil {
			return err
		}
	}
	return nil
}

func (s *suite) pressInTurn(fronts []front) error {
	for range turns {
		for _, f := range fronts {
			ns, err := press(f.Address, f.exchange(), pressTime)
			if err != nil {
				return fmt.Errorf("%s before a %s: %w", f.Peer, f.Subject, err)
			}
			s.results.lower(key{f.Peer, f.Subject, opTime}, ns)
		}
	}
	return nil
}

func (f front) exchange() exchange {
	if f.Peer == traefikBare {
		return untouched
	}
	if f.Subject == oneWay {
		return exchange{rewritten.request, siteHeader}
	}
	return rewritten
}

// A recorder keeps a response, in memory that the next one uses again.
type recorder struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *recorder) Header() http.Header    { return r.header }
func (r *recorder) WriteHeader(status int) { r.status = status }

// caller returns a function that gives the browser's request to a handler, and checks the response.
func caller(ctx context.Context, handler http.Handler) func() error {
	w, r := &recorder{header: http.Header{}}, browserRequest().WithContext(ctx)
	return func() error {
		w.Reset()
		clear(w.header)
		w.status, r.Header = http.StatusOK, browserHeader.Clone()
		handler.ServeHTTP(w, r)
		return rewritten.checkResponse(w.status, w.header, w.Bytes())
	}
}

func measureRequest(ctx context.Context, j job) ([]figure, error) {
	handler, err := j.wrap(ctx, rewrites, rewritten)
	if err != nil {
		return nil, err
	}
	call := caller(ctx, handler)
	best, allocs := math.Inf(1), math.Inf(1)
	for begin := time.Now(); time.Since(begin) < pressTime; {
		before := mallocs()
		ns, runs, err := sample(call)
		if err != nil {
			return nil, err
		}
		best, allocs = min(best, ns), min(allocs, float64(mallocs()-before)/float64(runs))
	}
	return []figure{{noNetwork, opTime, best}, {noNetwork, opAllocs, allocs}}, nil
}

// kept returns a peer's requests a second, as a share of those of base.
func (r results) kept(peer, base, subject string) float64 {
	return r.get(base, subject, opTime) / r.get(peer, subject, opTime)
}

func (r *report) http() {
	caption := "Requests a second on loopback through middleware that rewrites headers, and their share of those with it compiled in."
	if r.traefikVersion != "" {
		caption += " For Traefik " + r.traefikVersion + ", the share is of those with no plugin."
	}
	r.table("HTTP", caption, "Peer", "As a reverse proxy", "The same, changing only the request", "Before a handler", "One request without the network", "Allocations")
	row := func(peer, base string) {
		cells := []string{peer}
		for _, subject := range []string{proxied, oneWay, inProcess} {
			cell := "-"
			if ns := r.get(peer, subject, opTime); !math.IsNaN(ns) {
				cell = strconv.FormatFloat(math.Round(1e8/ns)*10, 'f', 0, 64)
				if peer != base {
					cell += " (" + fmtPercent(r.kept(peer, base, subject)) + ")"
				}
			}
			cells = append(cells, cell)
		}
		r.row(append(cells, fmtTime(r.get(peer, noNetwork, opTime)), fmtCount(r.get(peer, noNetwork, opAllocs)))...)
	}
	row(native, native)
	for _, peer := range cordons {
		row(peer, native)
	}
	if r.traefikVersion != "" {
		row(traefikBare, traefikBare)
		row(traefikPlugin, traefikBare)
	}
}
