//go:build !cordon

package httpwire

import "embed"

// Source is this package, for the compiler to put in kernels.
//
//go:embed *.go
var Source embed.FS
