package main

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"runtime/pprof"
	"time"
)

// A job is what one child process measures.
type job struct {
	Task, Peer, Program string
	Bin                 string // the directory of what has been built
	CacheDir            string // where to keep native code, if anywhere
	Match, Profile      string
	Fronts              []string // the peers that serve HTTP
	Upstream            string   // the address that they pass requests to
}

var tasks = map[string]func(context.Context, job) ([]figure, error){
	"speed":    measureSpeed,
	"scale":    measureScale,
	"load":     measureLoad,
	"restart":  measureRestart,
	"distinct": measureDistinct,
	"pool":     measurePool,
	"pauses":   measurePauses,
	"request":  measureRequest,
	"fronts":   serveFronts,
}

// A metric is a kind of figure. Times are in nanoseconds and sizes in bytes, and less is better.
type metric string

const (
	opTime         metric = "time"
	opAllocs       metric = "allocations"
	memory         metric = "memory"
	largeTime      metric = "time at ten times the size"
	largeMemory    metric = "memory at ten times the size"
	fileSize       metric = "file size"
	loadTime       metric = "load"
	firstResult    metric = "first result"
	cachedLoad     metric = "cached load"
	restartLoad    metric = "load after a restart"
	newInstance    metric = "new instance"
	resident       metric = "resident memory"
	residentPlugin metric = "resident memory of a plugin"
	oneCaller      metric = "one caller"
	twoCallers     metric = "two callers"
	buildTime      metric = "build"
)

// A figure is one measurement of a workload or a program.
type figure struct {
	Subject string
	Metric  metric
	Value   float64
}

type key struct {
	peer, subject string
	metric        metric
}

// results holds the least value seen of each figure.
type results map[key]float64

func (r results) lower(k key, v float64) {
	if old, ok := r[k]; !ok || v < old {
		r[k] = v
	}
}

// get returns NaN for what was not measured, so that whatever is derived from it is NaN too.
func (r results) get(peer, subject string, m metric) float64 {
	if v, ok := r[key{peer, subject, m}]; ok {
		return v
	}
	return math.NaN()
}

func runChild(arg string) error {
	var j job
	if err := json.Unmarshal([]byte(arg), &j); err != nil {
		return err
	}
	if tasks[j.Task] == nil || peerNamed(j.Peer).compile == nil {
		return errors.New("-child is for the command's own use")
	}
	if j.Profile != "" {
		f, err := os.Create(j.Profile)
		if err != nil {
			return err
		}
		defer f.Close()
		if err := pprof.StartCPUProfile(f); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	// Every peer gets a context that can end, as it would in a server.
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	figures, err := tasks[j.Task](ctx, j)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(figures)
}

func since(start time.Time) float64 { return float64(time.Since(start)) }
