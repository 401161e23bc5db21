package cast

import "unsafe"

func Peek(address uint64) byte { return *(*byte)(unsafe.Pointer(uintptr(address))) }
