package containtest

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/test/backends"
)

var emulator = flag.String("amd64", "", "the `emulator`, such as qemu-x86_64, under which TestOldProcessors runs")

// lacksVariable marks a child process, and says what its processor lacks.
const lacksVariable = "CORDON_CONTAIN_LACKS"

func wantUnfit(t *testing.T, b cordon.Backend, reason string) {
	t.Helper()
	_, err := cordon.NewHost(cordon.WithBackend(b))
	if !errors.Is(err, cordon.ErrHostConfig) || !strings.Contains(err.Error(), reason) {
		t.Fatalf("NewHost gives %v, want a refusal that says %q", err, reason)
	}
}

// onProcessor runs TestThisProcessor in a child process, whose command line begins with a prefix.
func onProcessor(t *testing.T, b cordon.Backend, lacks string, prefix ...string) {
	t.Helper()
	args := append(prefix, os.Args[0], "-test.run=^TestThisProcessor$", "-test.v")
	child := exec.CommandContext(t.Context(), args[0], args[1:]...)
	child.Env = append(os.Environ(), lacksVariable+"="+lacks, backendVariable+"="+string(b))
	if out, err := child.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS") {
		t.Errorf("%v: %v\n%.2000s", prefix, err, out)
	}
}

// TestThisProcessor is refused, or else runs the instructions that need an extension.
func TestThisProcessor(t *testing.T) {
	if lacks := os.Getenv(lacksVariable); lacks != "" {
		wantUnfit(t, childsBackend, "lacks "+lacks)
		return
	}
	const text = `export F = F
func F(x float64, n uint64) (float64, float64, float64, int, int, int) {
a = floor x
b = ceil x
c = trunc x
d = popcnt n
e = clz n
f = ctz n
return a b c d e f
}`
	plugin, err := newHost(t).Load(t.Context(), encode(t, text), cordon.NewPolicy())
	if err != nil {
		t.Fatal(err)
	}
	in, err := plugin.NewInstance(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	got, err := in.Call(t.Context(), "F", -2.5, uint64(0b101100))
	if want := [6]any{-3.0, -2.0, -2.0, 3, 58, 2}; err != nil || [6]any(got) != want {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestHiddenProcessorFeatures(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("only amd64 needs extensions")
	}
	onProcessor(t, cordon.BackendWazero, "SSE4.1,", "env", "GODEBUG=cpu.sse41=off")
	onProcessor(t, "", "POPCNT,", "env", "GODEBUG=cpu.popcnt=off")
	for _, feature := range []string{"AVX2", "BMI1", "BMI2"} {
		hidden := "GODEBUG=cpu." + strings.ToLower(feature) + "=off"
		if len(backends.All()) > 1 {
			onProcessor(t, cordon.BackendNative, feature+",", "env", hidden)
		}
		onProcessor(t, "", "", "env", hidden)
	}
}

func TestOldProcessors(t *testing.T) {
	if *emulator == "" {
		t.Skip("name an emulator with -amd64")
	}
	for model, lacks := range map[string]string{
		"kvm64":                 "SSE4.1 and POPCNT,",
		"Penryn":                "POPCNT,",
		"kvm64,+sse4.1,+popcnt": "",
		"Nehalem":               "",
	} {
		onProcessor(t, "", lacks, *emulator, "-cpu", model)
		onProcessor(t, cordon.BackendNative, "AVX2 and BMI1 and BMI2", *emulator, "-cpu", model)
	}
}

func TestSystemForbidsExecutableMemory(t *testing.T) {
	if !inChild(t, noPackage) {
		return
	}
	// This is what systemd's MemoryDenyWriteExecute sets.
	if err := unix.Prctl(unix.PR_SET_MDWE, unix.PR_MDWE_REFUSE_EXEC_GAIN, 0, 0, 0); err != nil {
		t.Skip("this kernel cannot forbid executable memory:", err)
	}
	wantUnfit(t, childsBackend, "may not make memory executable")
	wantUnfit(t, "", "may not make memory executable")
}

func TestLimitedProcessFallsBackToWazero(t *testing.T) {
	const limitVariable = "CORDON_CONTAIN_LIMIT"
	limits := map[string]struct {
		resource int
		bytes    uint64
		refusal  string
	}{
		"addresses": {unix.RLIMIT_AS, 4 << 30, "cannot reserve 4 GiB"},
		"data":      {unix.RLIMIT_DATA, 4 << 30, "cannot reserve 4 GiB"},
		"files":     {unix.RLIMIT_FSIZE, 0, "may not execute a file in memory"},
	}
	limit, isChild := limits[os.Getenv(limitVariable)]
	if !isChild {
		needNative(t)
		for name := range limits {
			inChildOn(t, []engine.Backend{""}, noPackage, limitVariable+"="+name)
		}
		return
	}
	if err := unix.Setrlimit(limit.resource, &unix.Rlimit{Cur: limit.bytes, Max: limit.bytes}); err != nil {
		t.Fatal(err)
	}
	if got := engine.Backend("").Resolve(); got != engine.Wazero {
		t.Errorf("the default is %s", got)
	}
	wantUnfit(t, cordon.BackendNative, limit.refusal)
	TestThisProcessor(t)
}
