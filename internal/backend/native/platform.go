//go:build linux && amd64

package native

import (
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/cpu"
	"golang.org/x/sys/unix"

	"github.com/cordon/cordon/internal/backend/linear"
	"github.com/cordon/cordon/internal/diag"
)

// Suits reports whether this process should use the back end unless it is told otherwise.
// Under a limit on its addresses, it would have room for few instances.
func Suits() bool {
	var limit unix.Rlimit
	for _, resource := range []int{unix.RLIMIT_AS, unix.RLIMIT_DATA, unix.RLIMIT_FSIZE} {
		if unix.Getrlimit(resource, &limit) != nil || limit.Cur != unix.RLIM_INFINITY {
			return false
		}
	}
	return Backend{}.Check() == nil && !countsReservations()
}

// countsReservations reports whether the system takes every address that is writable for memory in use.
func countsReservations() bool {
	mode, _ := os.ReadFile("/proc/sys/vm/overcommit_memory")
	return strings.HasPrefix(string(mode), "2")
}

// Check implements [backend.Backend].
func (Backend) Check() *diag.Error {
	const remedy = "leave the choice of back end to the host"
	if missing := missingFeatures(); len(missing) > 0 {
		return diag.Errorf(diag.HostConfig, "this processor or kernel lacks %s, which the native back end uses", strings.Join(missing, " and ")).Fix(remedy)
	}
	if err := linear.CheckExecutable(); err != nil {
		return err
	}
	r, err := newRegion(0, 1)
	if err != nil {
		return diag.WithCause(diag.Errorf(diag.HostConfig, "this process may not execute a file in memory, which the native back end needs: %v", err), err).Fix(remedy)
	}
	r.free()
	memory, err := linear.Reserve(reservation)
	if err != nil {
		return diag.WithCause(diag.Errorf(diag.HostConfig, "this process cannot reserve 4 GiB of addresses, which the native back end needs for each instance"), err).
			Fix("lift its limit on address space, or " + remedy)
	}
	memory.Free()
	return nil
}

var missingFeatures = sync.OnceValue(func() (missing []string) {
	// The kernel says in the auxiliary vector whether it lets a process set GS.
	const hwcap2, fsgsbase = 26, 1 << 1
	setsSegments := false
	auxv, _ := unix.Auxv()
	for _, entry := range auxv {
		setsSegments = setsSegments || entry[0] == hwcap2 && entry[1]&fsgsbase != 0
	}
	for _, f := range []struct {
		name    string
		present bool
	}{
		{"AVX2", cpu.X86.HasAVX2}, {"BMI1", cpu.X86.HasBMI1}, {"BMI2", cpu.X86.HasBMI2}, {"POPCNT", cpu.X86.HasPOPCNT},
		{"LZCNT", hasLZCNT()}, {"FSGSBASE", setsSegments},
	} {
		if !f.present {
			missing = append(missing, f.name)
		}
	}
	return missing
})

// hasLZCNT asks the processor, since package cpu does not.
func hasLZCNT() bool
