//go:build wasip1

// Command json exposes the plugin of that name as a WebAssembly reactor.
package main

import "github.com/cordon/cordon/bench/plugins/json"

//go:wasmexport Greet
func greet(n int64) int64 { return int64(json.Greet(int(n))) }

func main() {}
