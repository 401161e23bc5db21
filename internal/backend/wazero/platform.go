package wazero

import (
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/cpu"

	"github.com/cordon/cordon/internal/backend/linear"
	"github.com/cordon/cordon/internal/diag"
)

// systems lists, by architecture, the operating systems for which wazero makes native code.
var systems = map[string][]string{
	"amd64": {"linux", "darwin", "windows", "freebsd", "netbsd", "dragonfly", "solaris", "illumos"},
	"arm64": {"linux", "darwin", "windows", "freebsd", "netbsd"},
}

// Check implements [backend.Backend].
// wazero checks nothing once its compiler is asked for by name: an instruction
// that the processor lacks would kill the process.
func (Backend) Check() *diag.Error {
	if !slices.Contains(systems[runtime.GOARCH], runtime.GOOS) {
		e := diag.Errorf(diag.HostConfig, "plugins cannot run on %s/%s", runtime.GOOS, runtime.GOARCH)
		return e.Fix("run the host on Linux, macOS or Windows, built for amd64 or arm64")
	}
	if missing := missingFeatures(); len(missing) > 0 {
		e := diag.Errorf(diag.HostConfig, "this processor lacks %s, which a plugin's native code uses", strings.Join(missing, " and "))
		return e.Fix("use a processor of level x86-64-v2 or later; in a virtual machine, choose such a CPU model or pass the host's through")
	}
	return linear.CheckExecutable()
}

// missingFeatures names the extensions that wazero uses without a fallback, and that the processor lacks.
// On arm64 only atomic instructions would need one, and lowering emits none.
func missingFeatures() []string {
	if runtime.GOARCH != "amd64" {
		return nil
	}
	var missing []string
	if !cpu.X86.HasSSE41 { // for floor, ceil and trunc
		missing = append(missing, "SSE4.1")
	}
	if !cpu.X86.HasPOPCNT { // which wazero's own check leaves out
		missing = append(missing, "POPCNT")
	}
	return missing
}
