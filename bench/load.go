package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/cordon/cordon/bench/plugins/small"
)

func (s *suite) load() error {
	var jobs []job
	for _, p := range s.peers {
		for _, program := range p.small {
			jobs = append(jobs, job{Task: "load", Peer: p.name, Program: program})
			if s.cacheDir(p.name) == "" {
				continue
			}
			// An extra run fills the directory. Being the slowest, it is not the one reported.
			restart := job{Task: "restart", Peer: p.name, Program: program, CacheDir: s.cacheDir(p.name)}
			if err := s.spawn(restart); err != nil {
				return err
			}
			jobs = append(jobs, restart)
		}
	}
	if names := s.among(cordons); len(names) > 0 {
		if err := s.buildVariants(); err != nil {
			return err
		}
		for _, name := range names {
			jobs = append(jobs, job{Task: "distinct", Peer: name, Program: "json"})
		}
	}
	return s.repeat(jobs)
}

func measureRestart(ctx context.Context, j job) ([]figure, error) {
	p := peerNamed(j.Peer)
	source, err := p.source(j)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	newGuest, err := p.compile(ctx, j, source)
	if err != nil {
		return nil, err
	}
	elapsed := since(start)
	_, err = startGuest(ctx, newGuest, j.Program)
	return []figure{{j.Program, restartLoad, elapsed}}, err
}

// measureLoad loads a small plugin into a fresh process, then makes more instances.
// An instance's time includes its first call, because several peers initialize lazily.
func measureLoad(ctx context.Context, j job) ([]figure, error) {
	p := peerNamed(j.Peer)
	source, err := p.source(j)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	newGuest, err := p.compile(ctx, j, source)
	if err != nil {
		return nil, err
	}
	loaded := since(start)
	if _, err := startGuest(ctx, newGuest, j.Program); err != nil {
		return nil, err
	}
	figures := []figure{{j.Program, firstResult, since(start)}, {j.Program, loadTime, loaded}, {j.Program, fileSize, float64(len(source))}}

	count := 500
	if j.Peer == plainWasm {
		count = 30
	}
	guests, times := make([]guest, count), make([]float64, count)
	before, err := residentMemory()
	if err != nil {
		return nil, err
	}
	for i := range guests {
		start := time.Now()
		if guests[i], err = startGuest(ctx, newGuest, j.Program); err != nil {
			return nil, err
		}
		times[i] = since(start)
	}
	after, err := residentMemory()
	if err != nil {
		return nil, err
	}
	runtime.KeepAlive(guests)
	runtime.KeepAlive(newGuest)
	runtime.KeepAlive(source)
	figures = append(figures, figure{j.Program, newInstance, median(times)}, figure{j.Program, resident, (after - before) / float64(count)})

	if slices.Contains(cordons, j.Peer) {
		cached, err := reload(ctx, j, source)
		return append(figures, figure{j.Program, cachedLoad, cached}), err
	}
	return figures, nil
}

// reload returns the time to load a package that the host has loaded and closed before.
func reload(ctx context.Context, j job, pkg []byte) (float64, error) {
	host, err := newHost(j)
	if err != nil {
		return 0, err
	}
	defer host.Close()
	times := make([]float64, 22)
	for i := range times {
		start := time.Now()
		plugin, err := host.Load(ctx, pkg, policy)
		if err != nil {
			return 0, err
		}
		times[i] = since(start)
		if err := plugin.Close(); err != nil {
			return 0, err
		}
	}
	return median(times[1:]), nil
}

var greeting = small.Greet(7)

// startGuest makes a guest of a small plugin, and checks its first result.
func startGuest(ctx context.Context, newGuest factory, program string) (guest, error) {
	g, err := newGuest(ctx)
	if err != nil {
		return nil, err
	}
	var got int
	want := greeting
	if program == "weather" {
		got, err = g.(cordonInstance).scorer.Score(ctx, "Cairo")
		want = 1
	} else {
		got, err = g.Call("Greet", 7)
	}
	if err == nil && got != want {
		err = fmt.Errorf("%s gives %d, and native Go %d", program, got, want)
	}
	return g, err
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// residentMemory returns the size of the process once its garbage is gone.
func residentMemory() (float64, error) {
	runtime.GC()
	debug.FreeOSMemory()
	data, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, fmt.Errorf("measuring memory needs Linux: %w", err)
	}
	var total, pages int
	_, err = fmt.Sscan(string(data), &total, &pages)
	return float64(pages * os.Getpagesize()), err
}

func (r *report) load() {
	r.table("Loading", "In a fresh process. The first result includes the load, and one more instance includes its first call. The plugin json uses regexp too.",
		"Peer", "Plugin", "File", "Cold load", "First result", "Load from the disk cache", "Load from memory", "One more instance", "Its resident memory")
	for _, p := range r.peers {
		for _, program := range p.small {
			cells := []string{p.name, program, fmtSize(r.get(p.name, program, fileSize))}
			for _, m := range []metric{loadTime, firstResult, restartLoad, cachedLoad, newInstance} {
				cells = append(cells, fmtTime(r.get(p.name, program, m)))
			}
			r.row(append(cells, fmtSize(r.get(p.name, program, resident)))...)
		}
	}
	r.distinct()
}
