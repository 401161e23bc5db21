package rt

import "unsafe"

// A PointerSlice refers to a slice of pointers of any one type. It serves the patches
// of dependencies that cast such a slice to one of unsafe.Pointer, which no check can allow.
type PointerSlice struct{ slice Ref }

// PointerSliceAt returns the slice at p.
func PointerSliceAt(p unsafe.Pointer) PointerSlice {
	cell, into := RefAt(p, 0)
	if RefType(cell)&kindMask != kindSlice || into != 0 {
		Misfit(p, "a slice of pointers", 1)
	}
	return PointerSlice{cell}
}

// Len returns the length of the slice.
func (s PointerSlice) Len() int {
	_, n, _ := RefHeader(s.slice)
	return n
}

func (s PointerSlice) element(i int) Ref {
	cell := sole(RefIndex(s.slice, i))
	if !kindIn(RefType(cell), referenceKinds) {
		Misfit(RefAddr(s.slice), "a slice of pointers", 1)
	}
	return cell
}

// At returns element i.
func (s PointerSlice) At(i int) unsafe.Pointer {
	p, _, _ := RefHeader(s.element(i))
	return p
}

// Append adds p to the slice.
func (s PointerSlice) Append(p unsafe.Pointer) {
	_, n, capacity := RefHeader(s.slice)
	if n == capacity {
		capacity = max(2*n, 1)
		larger := RefNew(RefType(s.slice))
		RefMake(larger, n, capacity)
		RefCopy(larger, s.slice)
		RefAssign(s.slice, larger)
	}
	RefSlice(s.slice, s.slice, 0, n+1, capacity)
	if cell := s.element(n); !RefSpan(cell, p, 0, 0) {
		RefSlice(s.slice, s.slice, 0, n, capacity)
		Misfit(p, "the target of the type "+TypeName(RefType(cell)), 1)
	}
}
