// Command bench measures Cordon beside native Go and other ways to run plugins
// from a Go host, and prints the tables of docs/performance.md.
//
// Each measurement runs in a child process, so that no peer sees another's heap.
// It runs in this directory, on Linux:
//
//	go run -C bench . [-write FILE] [-rounds N] [-only PEER,...] [-run REGEXP] [-traefik PROGRAM] [speed] [scale] [pauses] [load] [pool] [http] [build]
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A suite is one run of the command.
type suite struct {
	bin     string // the directory of what has been built
	rounds  int
	peers   []peer
	match   string // selects workloads
	profile string
	results results

	traefik, traefikVersion string // empty to leave it out
}

// A section takes some measurements, and prints their tables.
type section struct {
	name    string
	measure func(*suite) error
	print   func(*report)
}

var sections = []section{
	{"speed", (*suite).speed, (*report).speed},
	{"scale", (*suite).scale, (*report).scale},
	{"pauses", (*suite).pauses, (*report).pauses},
	{"load", (*suite).load, (*report).load},
	{"pool", (*suite).pool, (*report).pool},
	{"http", (*suite).http, (*report).http},
	{"build", (*suite).build, (*report).build},
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	s := &suite{results: results{}}
	flag.IntVar(&s.rounds, "rounds", 3, "child processes for each measurement; the least figure is reported")
	flag.StringVar(&s.match, "run", "", "measure only the workloads whose names match this `regexp`")
	flag.StringVar(&s.profile, "cpuprofile", "", "write the CPU profile of the last child process to this `file`")
	onPath, _ := exec.LookPath("traefik") // it is optional
	flag.StringVar(&s.traefik, "traefik", onPath, "the Traefik `program` for the HTTP table, or empty for none")
	only := flag.String("only", "", "measure only these comma-separated `peers`, and native Go")
	write := flag.String("write", "", "also replace the tables between the markers in this `file`")
	child := flag.String("child", "", "internal: the job of a child process")
	flag.Parse()
	if *child != "" {
		return runChild(*child)
	}

	chosen, err := choose("section", sections, flag.Args(), func(s section) string { return s.name })
	if err != nil {
		return err
	}
	var names []string
	if *only != "" {
		names = append(strings.Split(*only, ","), native)
	}
	if s.peers, err = choose("peer", peers, names, func(p peer) string { return p.name }); err != nil {
		return err
	}
	if _, err := regexp.Compile(s.match); err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	if s.traefik != "" {
		// It will run in another directory.
		if s.traefik, err = filepath.Abs(s.traefik); err != nil {
			return err
		}
	}
	if s.rounds < 1 {
		return errors.New("-rounds must be at least 1")
	}
	if *write != "" {
		if len(chosen) < len(sections) || *only != "" || s.match != "" {
			return errors.New("-write needs every measurement: leave out -only, -run and the sections")
		}
		if _, _, err := aroundTables(*write); err != nil {
			return err
		}
	}

	tables, err := s.run(chosen)
	if err != nil {
		return err
	}
	// The targets are for whoever works on speed, so the page leaves them out.
	targets := &report{results: s.results}
	targets.targets()
	fmt.Print(tables, targets.String())
	if *write == "" {
		return nil
	}
	return replaceTables(*write, tables)
}

// choose returns the items that are named, or all if none is.
func choose[T any](kind string, all []T, names []string, name func(T) string) ([]T, error) {
	var known []string
	var chosen []T
	for _, item := range all {
		known = append(known, name(item))
		if len(names) == 0 || slices.Contains(names, name(item)) {
			chosen = append(chosen, item)
		}
	}
	for _, n := range names {
		if !slices.Contains(known, n) {
			return nil, fmt.Errorf("unknown %s %q: want one of %s", kind, n, strings.Join(known, ", "))
		}
	}
	return chosen, nil
}

func (s *suite) run(chosen []section) (text string, err error) {
	if _, err := os.Stat("guests"); err != nil {
		return "", errors.New("the guests' source is not here: use go run -C bench . from the repository's root")
	}
	if s.bin, err = os.MkdirTemp("", "cordon-bench"); err != nil {
		return "", err
	}
	defer os.RemoveAll(s.bin)
	for _, section := range chosen {
		start := time.Now()
		if err := section.measure(s); err != nil {
			return "", err
		}
		log.Printf("%s took %.0f s", section.name, time.Since(start).Seconds())
	}
	r := &report{results: s.results, peers: s.peers, traefikVersion: s.traefikVersion}
	r.heading(os.Args[1:], s.rounds)
	for _, section := range chosen {
		section.print(r)
	}
	return r.String(), nil
}

// command builds what a job needs, and returns the child process that will do it.
func (s *suite) command(j job) (*exec.Cmd, error) {
	j.Bin, j.Match, j.Profile = s.bin, s.match, s.profile
	if err := peerNamed(j.Peer).prepare(s.bin, j.Program); err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	arg, err := json.Marshal(j)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, "-child", string(arg))
	cmd.Stderr = os.Stderr
	return cmd, nil
}

// spawn runs a job in a child process, and records the figures.
func (s *suite) spawn(j job) error {
	cmd, err := s.command(j)
	if err != nil {
		return err
	}
	out, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("%s of %s on %s: %w", j.Task, j.Program, j.Peer, err)
	}
	var figures []figure
	if err := json.Unmarshal(out, &figures); err != nil {
		return err
	}
	for _, f := range figures {
		s.results.lower(key{j.Peer, f.Subject, f.Metric}, f.Value)
	}
	return nil
}

// repeat runs the jobs in each round. They are interleaved, so that a busy spell does not hit one peer only.
func (s *suite) repeat(jobs []job) error {
	for range s.rounds {
		for _, j := range jobs {
			if err := s.spawn(j); err != nil {
				return err
			}
		}
	}
	return nil
}

// among returns those of the peers that are being measured.
func (s *suite) among(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !s.has(name) })
}

func (s *suite) has(name string) bool {
	return slices.ContainsFunc(s.peers, func(p peer) bool { return p.name == name })
}
