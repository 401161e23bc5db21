package main

import (
	"fmt"

	"github.com/cordon/cordon/bench/work"
)

// A workload is a function of package work, and its argument.
type workload struct {
	name, title string
	n           int
	large       int // does about ten times the work of n
	kind        kind
}

type kind uint8

const (
	crossing kind = iota // n crossings of the boundary, each timed
	general              // counts in the geometric mean
	special
)

var (
	filter    = workload{"Filter", "event filter", 1000, 0, crossing}
	hostCalls = workload{"HostCalls", "host call", 1000, 0, crossing}
	sha       = workload{"SHA256", "SHA-256", 1 << 20, 10 << 20, special}

	workloads = []workload{
		filter,
		hostCalls,
		{"Fib", "fib", 27, 32, general},
		{"Sieve", "sieve", 1e6, 1e7, general},
		{"NBody", "nbody", 20_000, 200_000, general},
		{"WordCount", "wordcount", 100_000, 1e6, general},
		{"BinaryTrees", "binary trees", 14, 17, general},
		{"JSONRoundTrip", "JSON", 1000, 10_000, general},
		{"Regexp", "regexp", 2000, 20_000, general},
		{"Sort", "sort", 50_000, 500_000, general},
		{"Sprintf", "Sprintf", 50_000, 500_000, general},
		sha,
		{"PingPong", "ping-pong", 10_000, 100_000, special},
	}
)

// Only the first event matches; each of the others fails a different clause.
var events = [4]work.Event{
	{Kind: "aggro", Distance: 3, HP: 10},
	{Kind: "aggro", Distance: 9, HP: 10},
	{Kind: "aggro", Distance: 3, HP: 0},
	{Kind: "idle", Distance: 3, HP: 10},
}

func (w workload) run(g guest) (int, error) {
	if w.name != filter.name {
		return g.Call(w.name, w.n)
	}
	matches := 0
	for i := range w.n {
		match, err := g.Filter(events[i%len(events)])
		if err != nil {
			return 0, err
		}
		if match {
			matches += i + 1 // so that the sum tells which events matched
		}
	}
	return matches, nil
}

// checked returns a function that runs the workload, and compares its result with native Go's.
func (w workload) checked() (func(guest) error, error) {
	want, err := w.run(nativeGo)
	return func(g guest) error {
		got, err := w.run(g)
		if err != nil {
			return fmt.Errorf("%s(%d): %w", w.name, w.n, err)
		}
		if got != want {
			return fmt.Errorf("%s(%d) = %d, and native Go gives %d", w.name, w.n, got, want)
		}
		return nil
	}, err
}

// ops is what the time of a run is divided by.
func (w workload) ops() int {
	if w.kind == crossing {
		return w.n
	}
	return 1
}
