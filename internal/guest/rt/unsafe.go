package rt

import "unsafe"

// The translator builds package unsafe from checked instructions and what is here and
// in header.go. Offsets and numbers are those of Go on a 64-bit machine.

// Position returns the number of a pointer. In a kernel whose own code asks for no such
// number, the translator makes it AddrInt, which needs no help from the engine.
//
//cordon:intrinsic position
func Position(p unsafe.Pointer) uintptr { return uintptr(p) }

// RefAt refers to the memory at p as a value of a type, if that fits. For the handle 0
// it refers to the innermost value that covers p, and says how far into that p is.
//
//cordon:intrinsic refat
func RefAt(p unsafe.Pointer, handle uint32) (_ Ref, into int) { kernelOnly(); return }

// RefSpan makes the target refer to the memory at p, if that fits. It may lower a slice's capacity.
//
//cordon:intrinsic refspan
func RefSpan(dst Ref, p unsafe.Pointer, length, capacity int) (_ bool) { kernelOnly(); return }

// moved returns p plus n bytes, or nil if that is no place in its object.
//
//cordon:intrinsic offset
func moved(p unsafe.Pointer, n int) (_ unsafe.Pointer) { kernelOnly(); return }

func misuse(what string) { panic(Fault("runtime error: unsafe: " + what)) }

// whatIsAt words what lies at p.
func whatIsAt(p unsafe.Pointer) string {
	switch cell, _ := RefAt(p, 0); {
	case p == nil:
		return "nil"
	case RefType(cell) == 0:
		return "memory that holds no value"
	default:
		return "memory that holds " + TypeName(RefType(cell))
	}
}

// Misfit panics because p does not point to n values of the named type.
func Misfit(p unsafe.Pointer, name string, n int) {
	if n != 1 {
		name = FormatInt(int64(n)) + " values of " + name
	}
	misuse("cannot use " + whatIsAt(p) + " as " + name + ": that would leave the object or change the type of a reference")
}

// BadLength panics because the builtin of a name cannot make n values of elem at p.
func BadLength(builtin string, p unsafe.Pointer, elem string, n int) {
	switch {
	case n < 0:
		panic(Fault("runtime error: unsafe." + builtin + ": len out of range"))
	case p == nil:
		panic(Fault("runtime error: unsafe." + builtin + ": ptr is nil and len is not zero"))
	}
	Misfit(p, elem, n)
}

// BadOffset panics because p plus n bytes is no place.
func BadOffset(p unsafe.Pointer, n int) {
	misuse("cannot move a pointer by " + FormatInt(int64(n)) + " bytes from " + whatIsAt(p) + ": that would leave the object or its fields")
}

// PutWord writes the low bytes of x to all of b.
func PutWord(b []byte, x uint64) {
	for i := range b {
		b[i], x = byte(x), x>>8
	}
}

// Origins holds the pointers that one activation of a function has last turned into
// numbers. A number turns back only into a pointer to the same object as one of these.
type Origins [8]origin

type origin struct {
	p unsafe.Pointer
	n uintptr
}

// NumberOf returns the number of p, and notes it in o, which may be nil.
func NumberOf(o *Origins, p unsafe.Pointer) uintptr {
	if p == nil {
		return 0
	}
	n := Position(p)
	NoteOrigin(o, p, n)
	return n
}

// NoteOrigin notes that n is the number of p.
func NoteOrigin(o *Origins, p unsafe.Pointer, n uintptr) {
	if o == nil {
		return
	}
	next := origin{p, n}
	for i := range o {
		o[i], next = next, o[i]
		if next.p == p || next.p == nil {
			return
		}
	}
}

// PointerOf returns the pointer with a number. o may be nil.
func PointerOf(o *Origins, n uintptr) unsafe.Pointer {
	if n == 0 {
		return nil
	}
	for i := 0; o != nil && i < len(o) && o[i].p != nil; i++ {
		if o[i].n == n {
			return o[i].p
		}
		if p := moved(o[i].p, int(n-o[i].n)); p != nil {
			return p
		}
	}
	misuse("cannot make a pointer of the number 0x" + digits(uint64(n), 16) + ": it lies in no object whose address this function has just taken")
	return nil
}
