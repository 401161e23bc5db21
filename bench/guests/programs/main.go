//go:build wasip1

// Command programs exposes the workloads of that package as a WebAssembly reactor.
package main

import "github.com/cordon/cordon/bench/work/programs"

//go:wasmexport Matrix
func Matrix(n int64) int64 { return int64(programs.Matrix(int(n))) }

//go:wasmexport LogScan
func LogScan(n int64) int64 { return int64(programs.LogScan(int(n))) }

//go:wasmexport Evaluator
func Evaluator(n int64) int64 { return int64(programs.Evaluator(int(n))) }

//go:wasmexport JSONTree
func JSONTree(n int64) int64 { return int64(programs.JSONTree(int(n))) }

//go:wasmexport Deflate
func Deflate(n int64) int64 { return int64(programs.Deflate(int(n))) }

//go:wasmexport LRU
func LRU(n int64) int64 { return int64(programs.LRU(int(n))) }

func main() {}
