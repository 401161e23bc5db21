//go:build wasip1

// Command crypto exposes the workloads of that package as a WebAssembly reactor.
package main

import "github.com/cordon/cordon/bench/work/crypto"

//go:wasmexport RSAVerify
func RSAVerify(n int64) int64 { return int64(crypto.RSAVerify(int(n))) }

//go:wasmexport ECDSAVerify
func ECDSAVerify(n int64) int64 { return int64(crypto.ECDSAVerify(int(n))) }

//go:wasmexport AESGCM
func AESGCM(n int64) int64 { return int64(crypto.AESGCM(int(n))) }

func main() {}
