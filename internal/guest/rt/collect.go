package rt

import "unsafe"

// Weak returns a token for a pointer, which does not keep its target alive. It is nil for a nil one.
//
//cordon:intrinsic weak
func Weak(pointer any) (token unsafe.Pointer) { kernelOnly(); return }

// Strong returns the pointer that a token was made for, or nil once its target is freed.
//
//cordon:intrinsic strong
func Strong(token unsafe.Pointer) (pointer any) { kernelOnly(); return }

// Aside keeps x, unless it is nil, until the second collection from now begins. It
// returns the last values that it was given since one began, and before that.
//
//cordon:intrinsic aside
func Aside(x any) (recent, older any) { kernelOnly(); return }

// Collect does a whole collection. With compact, it keeps no memory for later use.
//
//cordon:intrinsic collect
func Collect(compact bool) { kernelOnly() }
