package containtest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon"
)

func TestRunawaysAreStopped(t *testing.T) {
	if !inChild(t, runaway) {
		return
	}
	r := newRig(t)
	checkComplete(t, r)
	for _, p := range corpus() {
		t.Run(p.name, func(t *testing.T) {
			plugin := r.load(t, policy(p.fuel()))
			checkStopped(t, plugin, p.code, func() error {
				in := instantiate(t, plugin)
				defer in.Close()
				var used cordon.Usage
				err := p.call(t.Context(), in, cordon.WithUsage(&used))
				fmt.Println(agreed+p.name, used.Fuel)
				return err
			})
		})
	}
}

func TestRunawaysAreStoppedInInit(t *testing.T) {
	if !inChild(t, runaway) {
		return
	}
	r := newRig(t)
	for i, p := range corpus() {
		if p.isExport() || !long && i%10 != 0 {
			continue
		}
		t.Run(p.name, func(t *testing.T) {
			plugin := r.load(t, policy(p.fuel()))
			checkStopped(t, plugin, p.code, func() error {
				defer func() { r.start = "" }()
				r.start = p.name
				_, err := plugin.NewInstance(t.Context())
				return err
			})
		})
	}
}

// sample returns the programs that misbehave by running. One that only waits harms no one outside an ordinary call.
func sample(offset int) (programs []program) {
	for i, p := range corpus() {
		if !p.isExport() && p.code != cordon.ErrKernelDeadlock && (long || i%10 == offset || p.name == "recurse-defer") {
			programs = append(programs, p)
		}
	}
	return programs
}

func TestRunawaysAreStoppedInTheBackground(t *testing.T) {
	if !inChild(t, runaway) {
		return
	}
	r := newRig(t)
	for _, p := range sample(3) {
		t.Run(p.name, func(t *testing.T) {
			plugin := r.load(t, policy(p.fuel()).AllowAsync())
			checkStopped(t, plugin, p.code, func() error {
				in := instantiate(t, plugin)
				defer in.Close()
				if _, err := in.Call(t.Context(), "Leave", p.name); err != nil {
					t.Fatal("the call was charged:", err)
				}
				for start := time.Now(); in.Err() == nil && time.Since(start) < time.Minute; {
					time.Sleep(time.Millisecond)
				}
				return in.Err()
			})
		})
	}
}

func TestRunawaysAreStoppedBesideOtherCalls(t *testing.T) {
	if !inChild(t, concurrent) {
		return
	}
	const others = 8
	r := newRig(t)
	for _, p := range sample(6) {
		t.Run(p.name, func(t *testing.T) {
			plugin := r.load(t, policy(p.fuel()))
			checkStopped(t, plugin, p.code, func() error {
				in := instantiate(t, plugin)
				defer in.Close()
				ended := make(chan error)
				for range others {
					go func() {
						_, err := in.Call(t.Context(), "Wait")
						ended <- err
					}()
				}
				for waiting := 0; waiting < others; runtime.Gosched() {
					if _, err := in.Call(t.Context(), "Waiting", cordon.WithResults(&waiting)); err != nil {
						t.Fatal(err)
					}
				}
				err := p.call(t.Context(), in)
				for range others {
					if other := <-ended; !errors.Is(other, cordon.ErrCallFinished) || !errors.Is(other, err) {
						t.Errorf("another call ended with %.300v", other)
					}
				}
				return err
			})
		})
	}
}

// checkComplete checks that no program is left out of the table.
func checkComplete(t *testing.T, r *rig) {
	t.Helper()
	var names []string
	if _, err := instantiate(t, r.load(t, policy(1e9))).Call(t.Context(), "Names", cordon.WithResults(&names)); err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		if !slices.ContainsFunc(corpus(), func(p program) bool { return p.name == name }) {
			t.Errorf("no code is to stop %s", name)
		}
	}
}

// checkStopped checks how run ends, what it takes and what it leaves behind.
func checkStopped(t *testing.T, plugin *cordon.Plugin, code cordon.Code, run func() error) {
	t.Helper()
	var err error
	goroutines := runtime.NumGoroutine()
	grew := growth(t, func() { err = run() })
	t.Logf("grew by %.1f MiB", mib(grew))
	if cordon.CodeOf(err) != code {
		t.Fatalf("got %.300v, want %s", err, code)
	}
	if most := int64(2*memoryLimit + 16<<20); grew > most {
		t.Errorf("the process grew by %.1f MiB, more than %.0f", mib(grew), mib(most))
	}
	if size := len(err.Error()); size > 64<<10 {
		t.Errorf("the error's text has %d bytes", size)
	}
	for start := time.Now(); runtime.NumGoroutine() > goroutines; time.Sleep(time.Millisecond) {
		if time.Since(start) > 10*time.Second {
			t.Fatalf("%d goroutines are left", runtime.NumGoroutine()-goroutines)
		}
	}
	if clean, err := instantiate(t, plugin).Call(t.Context(), "Clean", cordon.WithBudget(cordon.Budget{Fuel: 1e9})); err != nil || clean[0] != true {
		t.Errorf("the next instance is not clean: %v, %v", clean, err)
	}
}

// awaitCollection returns once the collector has stopped the world and scanned every stack.
// runtime.GC would also sweep, and give a busy goroutine a whole turn after each of thousands of spans.
func awaitCollection() {
	cycles := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/cycles/total:gc-cycles"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	before := cycles()
	go runtime.GC()
	for cycles() == before {
		time.Sleep(time.Millisecond)
	}
}

// With one processor, nothing else runs unless the plugin's code gives way. Only
// the other goroutine, after a collection, can end a program that has no limit.
func TestHostRunsBesideRunaways(t *testing.T) {
	if !inChild(t, runaway, "GOMAXPROCS=1") {
		return
	}
	// The scheduler lets a goroutine run for 10 to 20 ms, and a collection needs several turns.
	const stall = 400 * time.Millisecond
	plugin := newRig(t).load(t, policy(1<<60).WithMaxHostCalls(1<<60).WithMaxOutput(1<<60))
	for i, p := range corpus() {
		if !long && i%20 != 0 && p.name != "work-on-return" {
			continue
		}
		t.Run(p.name, func(t *testing.T) {
			in := instantiate(t, plugin)
			defer in.Close()
			ctx, cancel := context.WithCancel(t.Context())
			worst := make(chan time.Duration)
			started := cpuTime()
			go func() {
				gap := cpuTime() - started
				for range 2 {
					before := cpuTime()
					time.Sleep(time.Millisecond)
					gap = max(gap, cpuTime()-before)
				}
				awaitCollection()
				cancel()
				worst <- gap
			}()
			err := p.call(ctx, in)
			if gap := <-worst; gap > stall {
				t.Errorf("another goroutine waited for %v of CPU time", gap)
			}
			if !errors.Is(err, cordon.ErrCallCanceled) && (p.code == cordon.ErrLimitFuel || cordon.CodeOf(err) != p.code) {
				t.Errorf("got %.300v, want a cancellation", err)
			}
		})
	}
}

// A long string becomes JSON in pieces, which must not cut a character.
func TestLongStringsAsJSON(t *testing.T) {
	in := instantiate(t, newRig(t).load(t, policy(1e9)))
	for shift := range 4 {
		text := strings.Repeat("x", shift) + strings.Repeat("😀", 20_000) + "\"\n" + strings.Repeat("é", 40_000)
		want, _ := json.Marshal(text)
		got, err := in.CallJSON(t.Context(), "Same", []json.RawMessage{want})
		if err != nil || !bytes.Equal(got[0], want) {
			t.Fatalf("shifted by %d, the text changed: %v", shift, err)
		}
	}
}
