// Package race stands in for the hooks of the race detector, which kernels lack.
package race

import "unsafe"

// Enabled says that there is no detector.
const Enabled = false

func Acquire(unsafe.Pointer)         {}
func Release(unsafe.Pointer)         {}
func ReleaseMerge(unsafe.Pointer)    {}
func Read(unsafe.Pointer)            {}
func Write(unsafe.Pointer)           {}
func ReadRange(unsafe.Pointer, int)  {}
func WriteRange(unsafe.Pointer, int) {}
func Disable()                       {}
func Enable()                        {}
func Errors() int                    { return 0 }
