package main

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// sampleTime is the least that a sample lasts, so that it pays for its garbage.
	sampleTime = 20 * time.Millisecond
	// window is how long one process samples one workload.
	window = 200 * time.Millisecond
)

// workJob keeps native code between processes, which would otherwise spend most of their time compiling.
func (s *suite) workJob(task, peer, program string) job {
	return job{Task: task, Peer: peer, Program: program, CacheDir: s.cacheDir(peer)}
}

// cacheDir returns where a peer keeps native code. Only those that compile with wazero keep any.
func (s *suite) cacheDir(peer string) string {
	if !strings.Contains(peer, plainWasm) {
		return ""
	}
	return filepath.Join(s.bin, "code-"+strings.ReplaceAll(peer, "/", "-"))
}

func (s *suite) speed() error {
	var jobs []job
	for _, program := range programsOf(s.match) {
		for _, p := range s.peers {
			if p.runs(program) {
				jobs = append(jobs, s.workJob("speed", p.name, program))
			}
		}
	}
	return s.repeat(jobs)
}

// scale takes one round and leaves out the slow peers, since its runs are long.
func (s *suite) scale() error {
	for _, program := range programsOf(s.match) {
		for _, name := range []string{native, ours} {
			if !s.has(name) {
				continue
			}
			if err := s.spawn(s.workJob("scale", name, program)); err != nil {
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
		if w.program != j.Program || !match.MatchString(w.name) {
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
		figures = append(figures, figure{w.name, sizeMetric, sized.Size()})
	}
	for time.Since(begin) < window || math.IsInf(best, 1) {
		before := mallocs()
		ns, runs, err := sample(func() error { return run(g) })
		if err != nil {
			return nil, err
		}
		best = min(best, ns/float64(w.ops()))
		allocs = min(allocs, float64(mallocs()-before)/float64(runs*w.ops()))
	}
	if w.kind == crossing && !math.IsInf(allocs, 1) {
		figures = append(figures, figure{w.name, opAllocs, allocs})
	}
	return append(figures, figure{w.name, timeMetric, best}), nil
}

// sample repeats a run for sampleTime, and returns the time of one and their number.
func sample(run func() error) (ns float64, runs int, err error) {
	start := time.Now()
	for ; runs == 0 || time.Since(start) < sampleTime; runs++ {
		if err := run(); err != nil {
			return 0, 0, err
		}
	}
	return since(start) / float64(runs), runs, nil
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

// columns begins a table with a column for each peer that ran any of the workloads, and returns those peers.
func (r *report) columns(title, caption string, list []workload) (shown []string) {
	for _, p := range r.peers {
		ran := func(w workload) bool { return !math.IsNaN(r.get(p.name, w.name, opTime)) }
		if slices.ContainsFunc(list, ran) {
			shown = append(shown, p.name)
		}
	}
	r.table(title, caption, append([]string{"Workload", "n"}, shown...)...)
	return shown
}

func (r *report) timeRows(shown []string, list []workload) {
	for _, w := range list {
		cells := []string{w.title, strconv.Itoa(w.n)}
		for _, peer := range shown {
			cells = append(cells, r.relative(peer, w, opTime))
		}
		r.row(cells...)
	}
}

func (r *report) speed() {
	shown := r.columns("Compute", "The time of one run, and its ratio to native Go. The mean is of the rows above it.", workloadsOf(general, special))
	r.timeRows(shown, workloadsOf(general))
	cells := []string{"**geometric mean**", ""}
	for _, peer := range shown {
		cells = append(cells, fmtRatio(r.mean(peer)))
	}
	r.row(cells...)
	r.timeRows(shown, workloadsOf(special))

	list := workloadsOf(cryptography)
	shown = r.columns("Cryptography", "The same, for n signatures verified, or n messages of 16 KiB sealed and opened.", list)
	r.timeRows(shown, list)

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
