package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon/bench/work"
)

var long = os.Getenv("CORDON_LONG") != ""

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPeersAgreeWithNativeGo(t *testing.T) {
	bin := t.TempDir()
	// A peer that is not listed runs every workload of its programs.
	partial := map[string]int{"gopher-lua": 7, "starlark": 8, "goja": 9, exprPeer: 1, "cel-go": 1}
	for _, p := range peers {
		t.Run(p.name, func(t *testing.T) {
			if p.ext == ".wasm" && !long {
				t.Skip("building Go's library for wasip1 is slow: set CORDON_LONG=1")
			}
			open := func(program string) factory {
				check(t, p.prepare(bin, program))
				newGuest, err := job{Peer: p.name, Program: program, Bin: bin}.open(t.Context())
				check(t, err)
				return newGuest
			}
			guests, ran, offered := map[string]guest{}, 0, 0
			for _, w := range workloads {
				// The other programs take Cordon a while to build and load.
				if !p.runs(w.program) || p.build != nil && w.program != basics && !long {
					continue
				}
				if guests[w.program] == nil {
					g, err := open(w.program)(t.Context())
					check(t, err)
					guests[w.program] = g
				}
				offered++
				w.n = 9
				run, err := w.checked()
				check(t, err)
				if err := run(guests[w.program]); !errors.Is(err, errors.ErrUnsupported) {
					check(t, err)
					ran++
				}
			}
			if want := cmp.Or(partial[p.name], offered); ran != want {
				t.Errorf("ran %d workloads, want %d", ran, want)
			}
			for _, program := range p.small {
				_, err := startGuest(t.Context(), open(program), program)
				check(t, err)
			}
		})
	}
}

type wrongGuest struct{}

func (wrongGuest) Filter(e work.Event) (bool, error) { return e.HP == 0, nil }
func (wrongGuest) Call(string, int) (int, error)     { return -1, nil }

func TestWrongResultIsAnError(t *testing.T) {
	for _, w := range workloads {
		w.n = 8
		if _, err := w.measure(wrongGuest{}, opTime, memory); err == nil || !strings.Contains(err.Error(), "native Go gives") {
			t.Errorf("%s: got %v", w.name, err)
		}
	}
}

func TestTargets(t *testing.T) {
	r := &report{results: results{}}
	for _, target := range r.results.targets() {
		if target.verdict() != "not measured" {
			t.Errorf("with no figures, %q is %s", target.what, target.verdict())
		}
	}
	for _, w := range workloads {
		for peer, ns := range map[string]float64{native: 10, ours: 20, plainWasm: 80} {
			r.lower(key{peer, w.name, opTime}, ns)
		}
	}
	r.results[key{ours, "Sort", opTime}] = 20 << 19
	r.lower(key{ours, "weather", fileSize}, 4096)
	r.lower(key{ours, "weather", fileSize}, 5000)
	r.targets()
	for _, row := range []string{
		"geometric mean over native | 4.00× | at most 1.5× | **no** |",
		"over native (sort) | 1048576× | at most 2.5× | **no** |",
		"(sort on wazero) | 131072× | below 1× | **no** |",
		"| Host call over wazero | 0.25× | at most 1.25× | yes |",
		"| Weather plugin, size | 4.00 KiB | at most 4 KiB | yes |",
		"| - | at least 200× | not measured |",
	} {
		if !strings.Contains(r.String(), row) {
			t.Errorf("no %q in\n%s", row, r)
		}
	}
}

func TestReplaceTables(t *testing.T) {
	file := filepath.Join(t.TempDir(), "page.md")
	page := func(newline string, middle ...string) string {
		return strings.Join(slices.Concat([]string{"intro", beginMarker}, middle, []string{endMarker, "rest"}), newline)
	}
	for _, newline := range []string{"\n", "\r\n"} {
		check(t, os.WriteFile(file, []byte(page(newline, "old")), 0o600))
		check(t, replaceTables(file, "new\ntables\n"))
		got, err := os.ReadFile(file)
		check(t, err)
		if want := page(newline, "new", "tables"); string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	check(t, os.WriteFile(file, []byte(endMarker+beginMarker), 0o600))
	if replaceTables(file, "") == nil {
		t.Error("markers in the wrong order were accepted")
	}
	_, _, err := aroundTables("../docs/performance.md")
	check(t, err)
}
