package containtest

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	// packageVariable marks a child process, and names the file of its package.
	packageVariable = "CORDON_CONTAIN_PACKAGE"

	childMemory = 4 << 30
	childCPU    = 150 // seconds
	childTime   = 9 * time.Minute
)

var long = os.Getenv("CORDON_LONG") != ""

// inChild runs the test again in a process with caps on memory and time, and
// reports whether this is that process. build makes the package that it needs.
func inChild(t *testing.T, build func() ([]byte, error), env ...string) bool {
	t.Helper()
	if os.Getenv(packageVariable) != "" {
		for resource, most := range map[int]uint64{syscall.RLIMIT_DATA: childMemory, syscall.RLIMIT_CPU: childCPU} {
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
	ctx, cancel := context.WithTimeout(t.Context(), childTime)
	defer cancel()
	child := exec.CommandContext(ctx, os.Args[0], "-test.run="+run, "-test.v="+strconv.FormatBool(testing.Verbose()))
	child.Env = append(append(os.Environ(), packageVariable+"="+path), env...)
	out, err := child.CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Fatalf("the child process failed: %v", err)
	}
	return false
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
