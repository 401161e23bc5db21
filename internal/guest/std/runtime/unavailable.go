package runtime

import "unsafe"

// The rest of Go's API. A build that reaches one of these is refused.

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

func (*Pinner) Pin(any)                               { panic(0) }
func (*Pinner) Unpin()                                { panic(0) }
func (*StackRecord) Stack() []uintptr                 { panic(0) }
func (*MemProfileRecord) Stack() []uintptr            { panic(0) }
func (*MemProfileRecord) InUseBytes() int64           { panic(0) }
func (*MemProfileRecord) InUseObjects() int64         { panic(0) }
func BlockProfile([]BlockProfileRecord) (int, bool)   { panic(0) }
func Breakpoint()                                     { panic(0) }
func CPUProfile() []byte                              { panic(0) }
func GoroutineProfile([]StackRecord) (int, bool)      { panic(0) }
func MemProfile([]MemProfileRecord, bool) (int, bool) { panic(0) }
func MutexProfile([]BlockProfileRecord) (int, bool)   { panic(0) }
func NumCgoCall() int64                               { panic(0) }
func ReadMemStats(*MemStats)                          { panic(0) }
func ReadTrace() []byte                               { panic(0) }
func SetBlockProfileRate(int)                         { panic(0) }
func SetCPUProfileRate(int)                           { panic(0) }
func SetCgoTraceback(_ int, _, _, _ unsafe.Pointer)   { panic(0) }
func SetDefaultGOMAXPROCS()                           { panic(0) }
func SetMutexProfileFraction(int) int                 { panic(0) }
func StartTrace() error                               { panic(0) }
func StopTrace()                                      { panic(0) }
func ThreadCreateProfile([]StackRecord) (int, bool)   { panic(0) }
