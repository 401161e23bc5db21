package main

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/cordon/cordon/bench/work"
)

// A workload is a function of package work or of one below it, and its argument.
type workload struct {
	name, title string
	n           int
	large       int // does about ten times the work of n
	kind        kind
	program     string // the plugin that has it
}

type kind uint8

const (
	crossing kind = iota // n crossings of the boundary, each timed
	general              // counts in the geometric mean
	special
	cryptography // has a table of its own
)

// basics is the program of package work itself.
const basics = "work"

var (
	filter    = workload{"Filter", "event filter", 1000, 0, crossing, basics}
	hostCalls = workload{"HostCalls", "host call", 1000, 0, crossing, basics}
	sha       = workload{"SHA256", "SHA-256", 1 << 20, 10 << 20, special, basics}

	workloads = []workload{
		filter,
		hostCalls,
		{"Fib", "fib", 27, 32, general, basics},
		{"Sieve", "sieve", 1e6, 1e7, general, basics},
		{"NBody", "nbody", 20_000, 200_000, general, basics},
		{"WordCount", "wordcount", 100_000, 1e6, general, basics},
		{"BinaryTrees", "binary trees", 14, 17, general, basics},
		{"JSONRoundTrip", "JSON", 1000, 10_000, general, basics},
		{"Regexp", "regexp", 2000, 20_000, general, basics},
		{"Sort", "sort", 50_000, 500_000, general, basics},
		{"Sprintf", "Sprintf", 50_000, 500_000, general, basics},
		{"Matrix", "matrix", 200, 430, general, "programs"},
		{"LogScan", "log scan", 2000, 20_000, general, "programs"},
		{"Evaluator", "evaluator", 4000, 40_000, general, "programs"},
		{"JSONTree", "JSON trees", 300, 3000, general, "programs"},
		{"Deflate", "deflate", 4000, 40_000, general, "programs"},
		{"LRU", "LRU cache", 80_000, 800_000, general, "programs"},
		{"Router", "router", 5000, 50_000, general, "service"},
		{"Template", "template", 250, 2500, general, "service"},
		{"JWT", "JWT", 1500, 15_000, general, "service"},
		{"Protobuf", "protobuf", 600, 6000, general, "protobuf"},
		sha,
		{"PingPong", "ping-pong", 10_000, 100_000, special, basics},
		{"RSAVerify", "RSA-2048 verification", 250, 0, cryptography, "crypto"},
		{"ECDSAVerify", "P-256 verification", 100, 0, cryptography, "crypto"},
		{"AESGCM", "AES-GCM", 800, 0, cryptography, "crypto"},
	}
)

// programsOf returns the programs that have a workload whose name matches a valid pattern.
func programsOf(pattern string) (names []string) {
	match := regexp.MustCompile(pattern)
	for _, w := range workloads {
		if match.MatchString(w.name) && !slices.Contains(names, w.program) {
			names = append(names, w.program)
		}
	}
	return names
}

func workloadsOf(kinds ...kind) []workload {
	return slices.DeleteFunc(slices.Clone(workloads), func(w workload) bool { return !slices.Contains(kinds, w.kind) })
}

// mean returns the geometric mean of a peer's times over native Go's, or NaN if a general workload is missing.
func (r results) mean(peer string) float64 {
	list, sum := workloadsOf(general), 0.0
	for _, w := range list {
		sum += math.Log(r.get(peer, w.name, opTime) / r.get(native, w.name, opTime))
	}
	return math.Exp(sum / float64(len(list)))
}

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
