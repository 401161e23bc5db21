package main

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"time"
)

const (
	// sampleTime is the least that a sample lasts, so that it pays for its garbage.
	sampleTime = 20 * time.Millisecond
	// window is how long one process samples one workload.
	window = 200 * time.Millisecond
)

// workJob keeps native code between processes, which would otherwise spend most of their time compiling.
func (s *suite) workJob(task, peer string) job {
	return job{Task: task, Peer: peer, Program: "work", CacheDir: filepath.Join(s.bin, "code-"+peer)}
}

func (s *suite) speed() error {
	var jobs []job
	for _, p := range s.peers {
		jobs = append(jobs, s.workJob("speed", p.name))
	}
	return s.repeat(jobs)
}

// scale takes one round and leaves out the slow peers, since its runs are long.
func (s *suite) scale() error {
	for _, name := range []string{native, ours} {
		if s.has(name) {
			if err := s.spawn(s.workJob("scale", name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func measureSpeed(ctx context.Context, j job) ([]figure, error) {
	return eachWorkload(ctx, j, func(w workload, g guest) ([]figure, error) {
		if j.Peer == audited && w != hostCalls {
			return nil, nil
		}
		return w.measure(g, opTime, memory)
	})
}

func measureScale(ctx context.Context, j job) ([]figure, error) {
	return eachWorkload(ctx, j, func(w workload, g guest) ([]figure, error) {
		w.n = w.large
		if w.n == 0 {
			return nil, nil
		}
		return w.measure(g, largeTime, largeMemory)
	})
}

// eachWorkload gives each of the job's workloads a fresh guest.
func eachWorkload(ctx context.Context, j job, measure func(workload, guest) ([]figure, error)) (all []figure, err error) {
	match, err := regexp.Compile(j.Match)
	if err != nil {
		return nil, err
	}
	newGuest, err := j.open(ctx)
	if err != nil {
		return nil, err
	}
	for _, w := range workloads {
		if !match.MatchString(w.name) {
			continue
		}
		g, err := newGuest(ctx)
		if err != nil {
			return nil, err
		}
		figures, err := measure(w, g)
		if err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return nil, err
		}
		if sized, ok := g.(sizedGuest); ok {
			if err := sized.Close(); err != nil {
				return nil, err
			}
		}
		all = append(all, figures...)
	}
	return all, nil
}

// measure returns the guest's size after its first run, and the least time and
// host allocations for an operation in any sample. A first run that outlasts
// the window is the only sample.
func (w workload) measure(g guest, timeMetric, sizeMetric metric) (figures []figure, err error) {
	run, err := w.checked()
	if err != nil {
		return nil, err
	}
	runtime.GC()
	begin := time.Now()
	if err := run(g); err != nil {
		return nil, err
	}
	best, allocs := since(begin)/float64(w.ops()), math.Inf(1)
	if time.Since(begin) < sampleTime {
		best = math.Inf(1)
	}
	if sized, ok := g.(sizedGuest); ok {
		size, err := sized.Size()
		if err != nil {
			return nil, err
		}
		figures = append(figures, figure{w.name, sizeMetric, size})
	}
	for time.Since(begin) < window || math.IsInf(best, 1) {
		ops, before, start := 0, mallocs(), time.Now()
		for ; ops == 0 || time.Since(start) < sampleTime; ops += w.ops() {
			if err := run(g); err != nil {
				return nil, err
			}
		}
		best = min(best, since(start)/float64(ops))
		allocs = min(allocs, float64(mallocs()-before)/float64(ops))
	}
	if w.kind == crossing && !math.IsInf(allocs, 1) {
		figures = append(figures, figure{w.name, opAllocs, allocs})
	}
	return append(figures, figure{w.name, timeMetric, best}), nil
}

func mallocs() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.Mallocs
}

// relative prints a time, and its ratio to native Go's.
func (r *report) relative(peer string, w workload, m metric) string {
	ns := r.get(peer, w.name, m)
	if peer == native || math.IsNaN(ns) {
		return fmtTime(ns)
	}
	return fmtTime(ns) + " (" + fmtRatio(ns/r.get(native, w.name, m)) + ")"
}

func (r *report) speed() {
	columns := []string{"Workload", "n"}
	for _, p := range r.peers {
		for _, w := range workloads {
			if w.kind != crossing && !math.IsNaN(r.get(p.name, w.name, opTime)) {
				columns = append(columns, p.name)
				break
			}
		}
	}
	r.table("Compute", "The time of one run, and its ratio to native Go.", columns...)
	for _, w := range workloads {
		if w.kind != crossing {
			cells := []string{w.title, strconv.Itoa(w.n)}
			for _, peer := range columns[2:] {
				cells = append(cells, r.relative(peer, w, opTime))
			}
			r.row(cells...)
		}
	}

	r.table("Calls", "One crossing of the boundary, and its allocations on the host's heap.",
		"Peer", "Event filter", "Allocations", "Host call", "Allocations")
	for _, p := range r.peers {
		cells := []string{p.name}
		for _, w := range []workload{filter, hostCalls} {
			cells = append(cells, fmtTime(r.get(p.name, w.name, opTime)), fmtCount(r.get(p.name, w.name, opAllocs)))
		}
		r.row(cells...)
	}
}

func (r *report) scale() {
	r.table("Ten times the size", "Memory is an instance's linear memory after its first run.",
		"Workload", "n", native, ours, "Its memory", "Its memory at the size above", plainWasm+"'s at the size above")
	for _, w := range workloads {
		if w.large == 0 {
			continue
		}
		cells := []string{w.title, strconv.Itoa(w.large)}
		for _, peer := range []string{native, ours} {
			cells = append(cells, r.relative(peer, w, largeTime))
		}
		r.row(append(cells, fmtSize(r.get(ours, w.name, largeMemory)), fmtSize(r.get(ours, w.name, memory)), fmtSize(r.get(plainWasm, w.name, memory)))...)
	}
}
