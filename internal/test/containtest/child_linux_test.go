package containtest

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/test/backends"
)

const (
	// packageVariable marks a child process, and names the file of its package.
	packageVariable = "CORDON_CONTAIN_PACKAGE"
	// backendVariable names a child's back end.
	backendVariable = "CORDON_CONTAIN_BACKEND"
	// agreed begins each line that the children must all print.
	agreed = "on every back end: "

	childMemory = 4 << 30
	childCPU    = 150 // seconds
	childTime   = 9 * time.Minute
)

var long = os.Getenv("CORDON_LONG") != ""

// childsBackend is the default in any other process.
var childsBackend = cordon.Backend(os.Getenv(backendVariable))

// inChild runs the test again for each back end, in a process with caps on memory and
// time, and reports whether this is such a process. build makes the package that it needs.
func inChild(t *testing.T, build func() ([]byte, error), env ...string) bool {
	t.Helper()
	return inChildOn(t, backends.All(), build, env...)
}

// inWazeroChild is inChild for a test of what only that back end does.
func inWazeroChild(t *testing.T) bool {
	t.Helper()
	return inChildOn(t, []engine.Backend{engine.Wazero}, noPackage)
}

func inChildOn(t *testing.T, list []engine.Backend, build func() ([]byte, error), env ...string) bool {
	t.Helper()
	if os.Getenv(packageVariable) != "" {
		caps := map[int]uint64{syscall.RLIMIT_CPU: childCPU}
		if childsBackend == cordon.BackendWazero { // the other's reservations would count
			caps[syscall.RLIMIT_DATA] = childMemory
		}
		for resource, most := range caps {
			if err := syscall.Setrlimit(resource, &syscall.Rlimit{Cur: most, Max: most}); err != nil {
				t.Fatal(err)
			}
		}
		return true
	}
	pkg, err := build()
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "plugin.cordon")
	if err := os.WriteFile(path, pkg, 0o600); err != nil {
		t.Fatal(err)
	}
	run := "^" + t.Name() + "$"
	if _, subtests, ok := strings.Cut(flag.Lookup("test.run").Value.String(), "/"); ok {
		run += "/" + subtests
	}
	var want []string
	for i, b := range list {
		out := runChild(t, run, append(env, packageVariable+"="+path, backendVariable+"="+string(b)))
		got := slices.DeleteFunc(strings.Split(out, "\n"), func(line string) bool { return !strings.HasPrefix(line, agreed) })
		if i == 0 {
			want = got
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s differs from %s, in %q", b, list[0], slices.DeleteFunc(got, func(line string) bool { return slices.Contains(want, line) }))
		}
	}
	return false
}

// runChild returns what the child printed. It ends one whose resident memory passes the cap.
func runChild(t *testing.T, run string, env []string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), childTime)
	defer cancel()
	child := exec.CommandContext(ctx, os.Args[0], "-test.run="+run, "-test.v="+strconv.FormatBool(testing.Verbose()))
	var out strings.Builder
	child.Env, child.Stdout, child.Stderr = append(os.Environ(), env...), &out, &out
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			var pages int64
			sizes, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", child.Process.Pid))
			if _, err := fmt.Sscan(string(sizes), new(int64), &pages); err == nil && pages*int64(os.Getpagesize()) > childMemory {
				cancel()
			}
		}
	}()
	err := child.Wait()
	if t.Logf("%s:\n%s", env[len(env)-1], &out); err != nil {
		t.Fatalf("the child process failed: %v", err)
	}
	return out.String()
}

// growth returns by how many bytes the process's resident memory rose, at most, during f.
func growth(tb testing.TB, f func()) int64 {
	tb.Helper()
	debug.FreeOSMemory()
	const resetPeak = "5"
	if err := os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0); err != nil {
		tb.Skip("the peak of resident memory cannot be reset:", err)
	}
	before := peak(tb)
	f()
	return peak(tb) - before
}

func peak(tb testing.TB) int64 {
	tb.Helper()
	status, err := os.ReadFile("/proc/self/status")
	_, rest, ok := strings.Cut(string(status), "VmHWM:")
	if err != nil || !ok {
		tb.Fatal("no peak of resident memory:", err)
	}
	kib, err := strconv.ParseInt(strings.Fields(rest)[0], 10, 64)
	if err != nil {
		tb.Fatal(err)
	}
	return kib << 10
}

// cpuTime returns what the process has used. Unlike the clock, it ignores other processes.
func cpuTime() time.Duration {
	var u syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // it fails only for bad arguments
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

func mib(bytes int64) float64 { return float64(bytes) / (1 << 20) }
