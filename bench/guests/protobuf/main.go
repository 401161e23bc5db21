//go:build wasip1

// Command protobuf exposes the workloads of that package as a WebAssembly reactor.
package main

import "github.com/cordon/cordon/bench/work/protobuf"

//go:wasmexport Protobuf
func Protobuf(n int64) int64 { return int64(protobuf.Protobuf(int(n))) }

func main() {}
