package main

import (
	"context"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cordon/cordon"
)

const (
	// Each call replaces some of the live objects. There are enough calls for two collections.
	liveObjects, replaced, pauseCalls = 4_000_000, 100, 160_000

	medianCall  metric = "median call"
	longestCall metric = "longest call"
	mostFuel    metric = "most fuel"
)

func (s *suite) pauses() error {
	if !s.has(ours) {
		return nil
	}
	return s.spawn(job{Task: "pauses", Peer: ours, Program: "cache"})
}

// measurePauses makes the same calls of two instances. A call does the same work in
// each, so the lesser of its times leaves out what the machine did meanwhile.
func measurePauses(ctx context.Context, j job) ([]figure, error) {
	newGuest, err := j.open(ctx)
	if err != nil {
		return nil, err
	}
	times := slices.Repeat([]float64{float64(time.Hour)}, pauseCalls)
	var most cordon.Usage
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for range 2 {
		g, err := newGuest(ctx)
		if err != nil {
			return nil, err
		}
		in := g.(cordonInstance)
		if _, err := in.call("Fill", liveObjects); err != nil {
			return nil, err
		}
		if _, err := in.call("Replace", 0); err != nil { // which looks it up
			return nil, err
		}
		var used cordon.Usage
		report := cordon.WithUsage(&used)
		for i := range times {
			start := threadTime()
			if _, err := in.call("Replace", replaced, report); err != nil {
				return nil, err
			}
			times[i] = min(times[i], threadTime()-start)
			most.Fuel, most.Memory = max(most.Fuel, used.Fuel), max(most.Memory, used.Memory)
		}
		if err := in.instance.Close(); err != nil {
			return nil, err
		}
	}
	slices.Sort(times)
	return []figure{
		{j.Program, medianCall, times[len(times)/2]}, {j.Program, longestCall, times[len(times)-1]},
		{j.Program, mostFuel, float64(most.Fuel)}, {j.Program, memory, float64(most.Memory)},
	}, nil
}

// threadTime returns the processor time of the calling thread.
func threadTime() float64 {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t) // Linux always has this clock
	return float64(t.Nano())
}

func (r *report) pauses() {
	r.table("Pauses", "Calls that each replace 100 of 4 million live objects, through two collections. Each call's processor time is its lesser in two instances.",
		"Median call", "Longest call", "Most fuel in a call", "Most memory")
	get := func(m metric) float64 { return r.get(ours, "cache", m) }
	r.row(fmtTime(get(medianCall)), fmtTime(get(longestCall)), fmtCount(get(mostFuel)), fmtSize(get(memory)))
}
