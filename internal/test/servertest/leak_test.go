package servertest

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/test/backends"
	"github.com/cordon/cordon/internal/test/servertest/town"
)

// A footprint is what the process holds. Only Linux gives the last three.
type footprint struct {
	goroutines, heap int64
	// mapped is the address space that is neither Go's nor a file's on disk, and code the executable part of it.
	mapped, code, resident int64
}

func measure(t testing.TB) (f footprint) {
	// wazero unmaps code in finalizers, which need a collection and then a turn to run.
	for range 4 {
		runtime.GC()
		time.Sleep(5 * time.Millisecond)
	}
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	f.goroutines, f.heap = int64(runtime.NumGoroutine()), int64(stats.HeapAlloc)
	if runtime.GOOS != "linux" {
		return f
	}
	maps, err := os.ReadFile("/proc/self/maps")
	check(t, err)
	for line := range bytes.Lines(maps) {
		var from, to uint64
		var access string
		if _, err := fmt.Sscanf(string(line), "%x-%x %s", &from, &to, &access); err != nil || len(bytes.Fields(line)) > 5 && !bytes.Contains(line, []byte("memfd:")) || access[0] != 'r' {
			continue
		}
		if f.mapped += int64(to - from); access[2] == 'x' {
			f.code += int64(to - from)
		}
	}
	f.mapped -= int64(stats.Sys)
	statm, err := os.ReadFile("/proc/self/statm")
	check(t, err)
	_, err = fmt.Sscan(string(statm), new(int), &f.resident)
	check(t, err)
	f.resident *= int64(os.Getpagesize())
	return f
}

var raceDetector = func() bool {
	info, _ := debug.ReadBuildInfo()
	return info != nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}()

func TestNothingLeaks(t *testing.T) {
	for _, b := range backends.All() {
		t.Run(string(b), func(t *testing.T) { nothingLeaks(t, cordon.Backend(b)) })
	}
}

func nothingLeaks(t *testing.T, b cordon.Backend) {
	// Compiling is most of a round's time, so only the long run compiles in each.
	batch := 25
	if os.Getenv("CORDON_LONG") != "" {
		batch = 1
	}
	r := newRigOn(t, b, 0)
	round := func(i int, pkg []byte) {
		name := fmt.Sprint("p", i)
		mode := []cordon.InstallOption{cordon.WithSingleInstance(), cordon.WithFreshInstances(1), cordon.WithPooledInstances(2)}[i%3]
		check(t, r.Install(r.ctx, name, pkg, mode, cordon.WithPolicy(policy.WithMemory(256<<20))))
		client, err := town.NewAdderClient(r.Plugin(name))
		check(t, err)
		if i%2 == 0 {
			_, err = client.Add(r.ctx, 1, 2, cordon.WithBudget(cordon.Budget{HostCalls: 2}))
			wantError(t, err, cordon.ErrLimitHostCalls)
		}
		sum, err := client.Add(r.ctx, 1, 2)
		check(t, err)
		same(t, sum, "3")
		check(t, r.Uninstall(r.ctx, name))
		r.take()
	}
	rounds := func(from, to int) {
		for first := from; first < to; first += batch {
			pkg := distinct(t, sleeper(), first)
			holder, err := r.host.Load(r.ctx, pkg, policy) // of the batch's compiled code
			check(t, err)
			for i := range batch {
				round(first+i, pkg)
			}
			check(t, holder.Close())
		}
	}
	rounds(1000, 1025)
	before := measure(t)
	rounds(0, 1000)
	after := measure(t)
	t.Logf("before %+v, after %+v", before, after)
	if raceDetector {
		// It never frees what it knows of a coroutine, as a loop of iter.Pull and stop shows.
		after.mapped = before.mapped
	}
	// One instance is 256 MiB of address space. The allowance is for the stacks of new threads.
	if after.goroutines > before.goroutines || after.heap > before.heap+128<<10 || after.code > before.code || after.mapped > before.mapped+128<<20 {
		t.Errorf("before %+v, after %+v", before, after)
	}
}
