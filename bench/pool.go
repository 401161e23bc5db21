package main

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cordon/cordon"
)

var (
	poolFib = workload{name: "Fib", title: "fib(20)", n: 20, kind: general}
	// pooled has the filter to show what the server itself costs, and native Go to show what the machine can give.
	pooled = map[string][]workload{ours: {poolFib, filter}, oursOnWazero: {poolFib, filter}, native: {poolFib}}
)

func (s *suite) pool() error {
	names := s.among(cordons)
	if len(names) == 0 {
		return nil
	}
	jobs := []job{s.workJob("pool", native, basics)}
	for _, name := range names {
		jobs = append(jobs, s.workJob("pool", name, basics))
	}
	return s.repeat(jobs)
}

// measurePool calls a server's pool of two instances from one goroutine, and from two.
func measurePool(ctx context.Context, j job) (figures []figure, err error) {
	if j.Peer == native {
		return measureCallers(pooled[native], []guest{nativeGo, nativeGo})
	}
	pkg, err := peerNamed(j.Peer).source(j)
	if err != nil {
		return nil, err
	}
	host, err := newHost(j)
	if err != nil {
		return nil, err
	}
	defer host.Close()
	server, err := cordon.NewServer(host, policy)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, server.Shutdown(ctx)) }()
	if err := server.Install(ctx, j.Program, pkg, cordon.WithPooledInstances(2), cordon.WithFuelRate(1e12)); err != nil {
		return nil, err
	}
	callers := make([]guest, 2)
	for i := range callers {
		if callers[i], err = newCordonGuest(ctx, server.Plugin(j.Program), j.Program); err != nil {
			return nil, err
		}
	}
	return measureCallers(pooled[j.Peer], callers)
}

func measureCallers(list []workload, callers []guest) (figures []figure, err error) {
	for _, w := range list {
		for range 3 {
			for i, m := range []metric{oneCaller, twoCallers} {
				ns, err := w.parallel(callers[:i+1])
				if err != nil {
					return nil, err
				}
				figures = append(figures, figure{w.name, m, ns})
			}
		}
	}
	return figures, nil
}

// parallel keeps each caller busy for a while, and returns the wall time for each operation of them all.
func (w workload) parallel(callers []guest) (float64, error) {
	run, err := w.checked()
	if err != nil {
		return 0, err
	}
	var (
		wg  sync.WaitGroup
		mu  sync.Mutex
		ops int
	)
	start := time.Now()
	for _, g := range callers {
		wg.Go(func() {
			var failure error
			runs := 0
			for ; failure == nil && (runs == 0 || time.Since(start) < window/2); runs++ {
				failure = run(g)
			}
			mu.Lock()
			defer mu.Unlock()
			ops, err = ops+runs*w.ops(), errors.Join(err, failure)
		})
	}
	wg.Wait()
	return since(start) / float64(ops), err
}

func (r results) speedup(peer string, w workload) float64 {
	return r.get(peer, w.name, oneCaller) / r.get(peer, w.name, twoCallers)
}

func (r *report) pool() {
	r.table("A pool", "Wall time for each call of a server's pool of two instances. Native Go shows what the machine's second core can give.",
		"Peer", "Workload", "One caller", "Two callers", "Speed-up")
	for _, peer := range append([]string{native}, cordons...) {
		for _, w := range pooled[peer] {
			r.row(peer, w.title, fmtTime(r.get(peer, w.name, oneCaller)), fmtTime(r.get(peer, w.name, twoCallers)), fmtRatio(r.speedup(peer, w)))
		}
	}
}
