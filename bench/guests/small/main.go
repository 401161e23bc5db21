//go:build wasip1

// Command small exposes the plugin of that name as a WebAssembly reactor.
package main

import "github.com/cordon/cordon/bench/plugins/small"

//go:wasmexport Greet
func greet(n int64) int64 { return int64(small.Greet(int(n))) }

func main() {}
