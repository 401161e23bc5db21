package main

import (
	"fmt"
	"math"
	"slices"
)

// A target is a bound on a figure.
type target struct {
	what   string
	value  float64
	side   side
	bound  float64
	format func(float64) string
}

type side string

const (
	atMost  side = "at most"
	atLeast side = "at least"
	below   side = "below"
)

func (t target) verdict() string {
	switch {
	case math.IsNaN(t.value):
		return "not measured"
	case t.side == atMost && t.value <= t.bound, t.side == atLeast && t.value >= t.bound, t.side == below && t.value < t.bound:
		return "yes"
	default:
		return "**no**"
	}
}

func (r *report) targets() {
	r.table("Targets", "Each ratio is between figures of this run.", "What", "Measured", "Target", "Met")
	for _, t := range r.results.targets() {
		r.row(t.what, t.format(t.value), string(t.side)+" "+trimZeros(t.format(t.bound)), t.verdict())
	}
}

func (r results) targets() []target {
	// over divides Cordon's figure by a peer's.
	over := func(peer, subject string, m metric) float64 { return r.get(ours, subject, m) / r.get(peer, subject, m) }
	wasmCall := r.get(plainWasm, hostCalls.name, opTime)

	var slowest, closest, cipher, cached worst
	for _, w := range workloadsOf(general) {
		slowest.add(w.title, over(native, w.name, opTime))
		for _, p := range peers {
			// Standard Go runs every workload, so a run without it cannot tell.
			if ratio := over(p.name, w.name, opTime); p.name != native && !slices.Contains(cordons, p.name) && (p.name == plainWasm || !math.IsNaN(ratio)) {
				closest.add(w.title+" on "+p.name, ratio)
			}
		}
	}
	for _, w := range workloadsOf(cryptography) {
		cipher.add(w.title, over(native, w.name, opTime))
	}
	for _, program := range peerNamed(ours).small {
		cached.add(program, r.get(ours, program, cachedLoad)/r.get(ours, program, loadTime))
	}

	return []target{
		{"Compute, geometric mean over native", r.mean(ours), atMost, 1.5, fmtRatio},
		{"Faster in that mean than on wazero by", r.mean(oursOnWazero) / r.mean(ours), atLeast, 1.25, fmtRatio},
		{"The slowest workload over native" + slowest.label, slowest.value, atMost, 2.5, fmtRatio},
		{"Each workload over each peer, at the worst" + closest.label, closest.value, below, 1, fmtRatio},
		{"Cryptography over native, at the worst" + cipher.label, cipher.value, atMost, 3, fmtRatio},
		{"SHA-256 of 1 MiB over native", over(native, sha.name, opTime), atMost, 1.5, fmtRatio},
		{"Event filter over wazero", over(plainWasm, filter.name, opTime), atMost, 1, fmtRatio},
		{"Event filter over expr", over(exprPeer, filter.name, opTime), below, 1, fmtRatio},
		{"Event filter, allocations", r.get(ours, filter.name, opAllocs), atMost, 0, fmtCount},
		{"Host call over wazero", r.get(ours, hostCalls.name, opTime) / wasmCall, atMost, 1.25, fmtRatio},
		{"Audited host call over wazero", r.get(audited, hostCalls.name, opTime) / wasmCall, atMost, 4, fmtRatio},
		{"Weather plugin, size", r.get(ours, "weather", fileSize), atMost, 4 << 10, fmtSize},
		{"Weather plugin, loads faster than the smallest standard Go module by", r.get(plainWasm, "bare", loadTime) / r.get(ours, "weather", loadTime), atLeast, 200, fmtRatio},
		{"Plugin with fmt and strings, size", r.get(ours, "small", fileSize), atMost, 150 << 10, fmtSize},
		{"Plugin with fmt and strings, loads faster than its standard Go build by", 1 / over(plainWasm, "small", loadTime), atLeast, 10, fmtRatio},
		{"Plugin with JSON and regexp, size", r.get(ours, "json", fileSize), atMost, 400 << 10, fmtSize},
		{"Plugin with JSON and regexp, loads faster than its standard Go build by", 1 / over(plainWasm, "json", loadTime), atLeast, 5, fmtRatio},
		// Release 1 took 340 ms and 7 MiB.
		{"Plugin with JSON and regexp, bytes to first result", r.get(ours, "json", firstResult), atMost, 340e6 / 5, fmtTime},
		{"One more such plugin, resident memory", r.get(ours, "json", residentPlugin), atMost, 7 << 20 / 4, fmtSize},
		{"Load of a cached package as a share of the cold load, at the worst" + cached.label, cached.value, below, 0.05, fmtPercent},
		{"One more instance of the small plugin, faster than standard Go by", 1 / over(plainWasm, "small", newInstance), atLeast, 100, fmtRatio},
		{"One more instance of the small plugin, resident memory", r.get(ours, "small", resident), atMost, 128 << 10, fmtSize},
		{"Parallel calls of " + poolFib.title + " on a pool, two callers over one", r.speedup(ours, poolFib), atLeast, 1.8, fmtRatio},
		{"The same for the event filter", r.speedup(ours, filter), atLeast, 1.7, fmtRatio},
		{"Requests a second through a plugin as a reverse proxy, of those compiled in", r.kept(ours, native, proxied), atLeast, 0.85, fmtPercent},
		{"The same, changing only the request", r.kept(ours, native, oneWay), atLeast, 0.85, fmtPercent},
		{"The same before a handler", r.kept(ours, native, inProcess), atLeast, 0.85, fmtPercent},
		{"Warm `cordon build` of the JSON plugin over `go build`", over(plainWasm, "json", buildTime), atMost, 1.5, fmtRatio},
	}
}

// A worst is the greatest of some figures, or NaN if any is missing.
type worst struct {
	label string
	value float64
}

func (w *worst) add(name string, v float64) {
	if math.IsNaN(v) {
		*w = worst{"", v}
	} else if v > w.value {
		*w = worst{fmt.Sprintf(" (%s)", name), v}
	}
}
