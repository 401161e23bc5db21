package cast

import "unsafe"

func Bits(f float64) uint64 { return *(*uint64)(unsafe.Pointer(&f)) }
