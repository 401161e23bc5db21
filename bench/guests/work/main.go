//go:build wasip1

// Command work exposes the workloads as a WebAssembly reactor.
package main

import (
	"unsafe"

	"github.com/cordon/cordon/bench/work"
)

var kindBuf [256]byte

//go:wasmimport host CurrentCelsius
func hostCelsius(city string) int64

func currentCelsius(city string) int { return int(hostCelsius(city)) }

//go:wasmexport KindBuf
func kindBufAddr() unsafe.Pointer { return unsafe.Pointer(&kindBuf) }

//go:wasmexport Filter
func filter(kindLen, distance, hp int64) bool {
	return work.Filter(work.Event{Kind: string(kindBuf[:kindLen]), Distance: int(distance), HP: int(hp)})
}

//go:wasmexport HostCalls
func hostCalls(n int64) int64 { return int64(work.HostCalls(int(n), currentCelsius)) }

//go:wasmexport Fib
func Fib(n int64) int64 { return int64(work.Fib(int(n))) }

//go:wasmexport Sieve
func Sieve(n int64) int64 { return int64(work.Sieve(int(n))) }

//go:wasmexport NBody
func NBody(n int64) int64 { return int64(work.NBody(int(n))) }

//go:wasmexport WordCount
func WordCount(n int64) int64 { return int64(work.WordCount(int(n))) }

//go:wasmexport BinaryTrees
func BinaryTrees(n int64) int64 { return int64(work.BinaryTrees(int(n))) }

//go:wasmexport JSONRoundTrip
func JSONRoundTrip(n int64) int64 { return int64(work.JSONRoundTrip(int(n))) }

//go:wasmexport Regexp
func Regexp(n int64) int64 { return int64(work.Regexp(int(n))) }

//go:wasmexport Sort
func Sort(n int64) int64 { return int64(work.Sort(int(n))) }

//go:wasmexport Sprintf
func Sprintf(n int64) int64 { return int64(work.Sprintf(int(n))) }

//go:wasmexport SHA256
func SHA256(n int64) int64 { return int64(work.SHA256(int(n))) }

//go:wasmexport PingPong
func PingPong(n int64) int64 { return int64(work.PingPong(int(n))) }

func main() {}
