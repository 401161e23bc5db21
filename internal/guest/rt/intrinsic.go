package rt

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unsafe"
)

// The translator replaces a call of a function marked //cordon:intrinsic with
// the instruction of that name, whose operands and results are the call's. Only
// hash, funcname and try are not instructions. The bodies serve tests that run natively:
// the loader drops them, and the imports that they need.

// kernelOnly is a variable so that linters do not conclude that intrinsics never return.
var kernelOnly = func() { panic("rt: this intrinsic exists only in a kernel") }

// Sqrt returns the square root of x.
//
//cordon:intrinsic sqrt
func Sqrt(x float64) float64 { return math.Sqrt(x) }

// Floor rounds x down.
//
//cordon:intrinsic floor
func Floor(x float64) float64 { return math.Floor(x) }

// Ceil rounds x up.
//
//cordon:intrinsic ceil
func Ceil(x float64) float64 { return math.Ceil(x) }

// Trunc rounds x toward zero.
//
//cordon:intrinsic trunc
func Trunc(x float64) float64 { return math.Trunc(x) }

// Abs returns the magnitude of x.
//
//cordon:intrinsic abs
func Abs(x float64) float64 { return math.Abs(x) }

// Bits64 returns the representation of x.
//
//cordon:intrinsic bits
func Bits64(x float64) uint64 { return math.Float64bits(x) }

// Bits32 returns the representation of x.
//
//cordon:intrinsic bits
func Bits32(x float32) uint32 { return math.Float32bits(x) }

// FromBits64 is the inverse of [Bits64].
//
//cordon:intrinsic frombits
func FromBits64(b uint64) float64 { return math.Float64frombits(b) }

// FromBits32 is the inverse of [Bits32].
//
//cordon:intrinsic frombits
func FromBits32(b uint32) float32 { return math.Float32frombits(b) }

// Clz counts the leading zeros of x.
//
//cordon:intrinsic clz
func Clz(x uint64) int { return bits.LeadingZeros64(x) }

// Ctz counts the trailing zeros of x.
//
//cordon:intrinsic ctz
func Ctz(x uint64) int { return bits.TrailingZeros64(x) }

// Popcnt counts the ones of x.
//
//cordon:intrinsic popcnt
func Popcnt(x uint64) int { return bits.OnesCount64(x) }

// Rotl64 rotates x left.
//
//cordon:intrinsic rotl
func Rotl64(x uint64, k int) uint64 { return bits.RotateLeft64(x, k) }

// Rotl32 rotates x left.
//
//cordon:intrinsic rotl
func Rotl32(x uint32, k int) uint32 { return bits.RotateLeft32(x, k) }

// Text is a string or its bytes.
type Text interface{ string | []byte }

// Peek64 reads the little-endian word at s[i:].
//
//cordon:intrinsic peek
func Peek64[S Text](s S, i int) uint64 { return binary.LittleEndian.Uint64([]byte(s[i : i+8])) }

// Peek32 reads the little-endian word at s[i:].
//
//cordon:intrinsic peek
func Peek32[S Text](s S, i int) uint32 { return binary.LittleEndian.Uint32([]byte(s[i : i+4])) }

// SHA256 updates a state of eight words with each whole block of p.
//
//cordon:intrinsic sha256
func SHA256(state []uint32, p []byte) { kernelOnly() }

// Addr returns what a reference, slice or string refers to, or the reference in an interface.
//
//cordon:intrinsic addr
func Addr[T any](x T) (_ unsafe.Pointer) { kernelOnly(); return }

// AddrInt returns the number of an address.
//
//cordon:intrinsic addrint
func AddrInt(p unsafe.Pointer) uintptr { return uintptr(p) }

// TypeOf returns the handle of x's dynamic type, or 0. Its low five bits are a reflect.Kind.
//
//cordon:intrinsic typeof
func TypeOf(x any) (_ uint32) { kernelOnly(); return }

// TypeName spells the type with a handle.
//
//cordon:intrinsic typename
func TypeName(handle uint32) (_ string) { kernelOnly(); return }

// Site describes a call site.
//
//cordon:intrinsic site
func Site(site uintptr) (function, file string, line int) { kernelOnly(); return }

// FuncInfo describes the function whose code, or static value, is at an address. It gives "" if there is none.
//
//cordon:intrinsic funcinfo
func FuncInfo(address uintptr) (name, file string, line int) { kernelOnly(); return }

// CodeAddress returns the address of the code of the function that r refers to, which
// is not nil. It gives 0 if the value's own address will do for FuncInfo, or nothing calls that.
//
//cordon:intrinsic codeaddress
func CodeAddress(r Ref) (_ uintptr) { kernelOnly(); return }

// Abort finishes the instance. The reasons are those of ir.Abort.
//
//cordon:intrinsic abort
func Abort(reason int, message string, sites []uintptr) { kernelOnly() }

// The reasons to abort.
const (
	AbortPanic = iota
	AbortDeadlock
	AbortFatal
	AbortValue
)

//cordon:intrinsic raise
func raise() { kernelOnly() }

//cordon:intrinsic caught
func caught() (cause int, message string) { kernelOnly(); return }

//cordon:intrinsic unwound
func unwound(sites []uintptr) (_ int) { kernelOnly(); return }

//cordon:intrinsic callers
func callers(skip int, sites []uintptr) (_ int) { kernelOnly(); return }

//cordon:intrinsic spawn
func spawn(task func() int) (_ int) { kernelOnly(); return }

//cordon:intrinsic resume
func resume(coroutine int, reason string) { kernelOnly() }

//cordon:intrinsic await
func await(wait bool) (_ int) { kernelOnly(); return }

//cordon:intrinsic alarm
func alarm(background bool, nanoseconds int, starts bool) { kernelOnly() }

//cordon:intrinsic ready
func ready(call int) { kernelOnly() }

//cordon:intrinsic own
func own(background bool) { kernelOnly() }

//cordon:intrinsic suspend
func suspend(call int) { kernelOnly() }

// try calls f inside a guard, from the frame of try's caller.
//
//cordon:intrinsic try
func try(f func()) (returned bool) { kernelOnly(); return }

// Hash mixes k into seed. The translator derives it for each K: it threads the
// seed through [HashWord], [HashFloat], [HashString] and [HashInterface] for
// each part of k that == compares.
//
//cordon:intrinsic hash
func Hash[K comparable](seed uint64, k K) uint64 {
	return HashWord(seed, nativeHash(k))
}

// nativeHash is set by the tests.
var nativeHash func(k any) uint64

// WriteConsole writes text to standard output (1) or standard error (2).
//
//cordon:extern cordon.console.write console.write HostStateWrite
func WriteConsole(stream int, text string) { kernelOnly() }

// askRandom returns up to n random bytes. A seeded source derives them from the serial number.
//
//cordon:extern cordon.random.read random.read Random,Allocates
func askRandom(serial uint64, n int) (_ []byte) { kernelOnly(); return }

var randomReads uint64

// ReadRandom returns n random bytes.
func ReadRandom(n int) (data []byte) {
	for len(data) < n {
		randomReads++
		data = append(data, askRandom(randomReads, n-len(data))...)
	}
	return data
}
