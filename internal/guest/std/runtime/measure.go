package runtime

import (
	"unsafe"

	"github.com/cordon/cordon/internal/guest/rt"
)

// A kernel cannot measure Go's runtime, since it has none. Every profile is
// empty and every statistic zero, and a setting changes nothing.

var MemProfileRate int

type StackRecord struct{ Stack0 [32]uintptr }

type BlockProfileRecord struct {
	Count, Cycles int64
	StackRecord
}

type MemProfileRecord struct {
	AllocBytes, FreeBytes, AllocObjects, FreeObjects int64
	Stack0                                           [32]uintptr
}

type MemStats struct {
	Alloc, TotalAlloc, Sys, Lookups, Mallocs, Frees                    uint64
	HeapAlloc, HeapSys, HeapIdle, HeapInuse, HeapReleased, HeapObjects uint64
	StackInuse, StackSys, MSpanInuse, MSpanSys, MCacheInuse, MCacheSys uint64
	BuckHashSys, GCSys, OtherSys, NextGC, LastGC, PauseTotalNs         uint64
	PauseNs, PauseEnd                                                  [256]uint64
	NumGC, NumForcedGC                                                 uint32
	GCCPUFraction                                                      float64
	EnableGC, DebugGC                                                  bool
	BySize                                                             [61]struct {
		Size           uint32
		Mallocs, Frees uint64
	}
}

type Pinner struct{}

// Pin has nothing to do, since no object moves.
func (*Pinner) Pin(any) {}
func (*Pinner) Unpin()  {}

func (r *StackRecord) Stack() []uintptr      { return untilZero(r.Stack0[:]) }
func (r *MemProfileRecord) Stack() []uintptr { return untilZero(r.Stack0[:]) }

func untilZero(stack []uintptr) []uintptr {
	n := 0
	for n < len(stack) && stack[n] != 0 {
		n++
	}
	return stack[:n]
}

func (r *MemProfileRecord) InUseBytes() int64   { return r.AllocBytes - r.FreeBytes }
func (r *MemProfileRecord) InUseObjects() int64 { return r.AllocObjects - r.FreeObjects }

//cordon:absent
func ReadMemStats(m *MemStats) { *m = MemStats{} }

//cordon:absent
func StartTrace() error { return untraceable{} }

type untraceable struct{}

func (untraceable) Error() string { return "a kernel cannot be traced" }

func BlockProfile([]BlockProfileRecord) (int, bool)   { return 0, true }
func GoroutineProfile([]StackRecord) (int, bool)      { return 0, true }
func MemProfile([]MemProfileRecord, bool) (int, bool) { return 0, true }
func MutexProfile([]BlockProfileRecord) (int, bool)   { return 0, true }
func ThreadCreateProfile([]StackRecord) (int, bool)   { return 0, true }
func Breakpoint()                                     { rt.Fatal("runtime.Breakpoint") }
func CPUProfile() []byte                              { return nil }
func NumCgoCall() int64                               { return 0 }
func ReadTrace() []byte                               { return nil }
func SetBlockProfileRate(int)                         {}
func SetCPUProfileRate(int)                           {}
func SetCgoTraceback(_ int, _, _, _ unsafe.Pointer)   {}
func SetDefaultGOMAXPROCS()                           {}
func SetMutexProfileFraction(int) int                 { return 0 }
func StopTrace()                                      {}
