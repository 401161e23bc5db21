//go:build !cordon

package kv

import "embed"

// Source is this package, for the compiler to put in kernels.
//
//go:embed *.go
var Source embed.FS
