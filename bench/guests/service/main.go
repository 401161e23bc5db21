//go:build wasip1

// Command service exposes the workloads of that package as a WebAssembly reactor.
package main

import "github.com/cordon/cordon/bench/work/service"

//go:wasmexport Router
func Router(n int64) int64 { return int64(service.Router(int(n))) }

//go:wasmexport Template
func Template(n int64) int64 { return int64(service.Template(int(n))) }

//go:wasmexport JWT
func JWT(n int64) int64 { return int64(service.JWT(int(n))) }

func main() {}
