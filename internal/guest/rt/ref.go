package rt

import "unsafe"

// A Ref is a pointer whose target's type is known only at run time: the
// translator gives it the IR's type of that name. Where a target is of the wrong
// type or an index is out of range, an intrinsic does nothing and gives zero.
type Ref unsafe.Pointer

// EqualRef is a == b.
func EqualRef(a, b Ref) bool { return RefType(a) == RefType(b) && RefAddr(a) == RefAddr(b) }

// RefOf refers to the value in x, which must not be changed.
//
//cordon:intrinsic refof
func RefOf(x any) (_ Ref) { kernelOnly(); return }

// RefTo refers to *p. It is box, refof and refelem, but does not link the methods of *T.
//
//cordon:intrinsic refto
func RefTo[T any](p *T) (_ Ref) { kernelOnly(); return }

// RefType returns the handle of the target's type, or 0 for the zero Ref.
//
//cordon:intrinsic reftype
func RefType(r Ref) (_ uint32) { kernelOnly(); return }

// RefAddr returns the target's address.
//
//cordon:intrinsic refaddr
func RefAddr(r Ref) (_ unsafe.Pointer) { kernelOnly(); return }

// RefCast points to the target, if it has the underlying type of T.
//
//cordon:intrinsic refcast
func RefCast[T any](r Ref) (_ *T) { kernelOnly(); return }

// RefField refers to a field of a struct.
//
//cordon:intrinsic reffield
func RefField(r Ref, i int) (_ Ref) { kernelOnly(); return }

// RefIndex refers to an element of an array or slice.
//
//cordon:intrinsic refindex
func RefIndex(r Ref, i int) (_ Ref) { kernelOnly(); return }

// RefElem refers to what a pointer points to.
//
//cordon:intrinsic refelem
func RefElem(r Ref) (_ Ref) { kernelOnly(); return }

// RefHeader reads a reference or a slice.
//
//cordon:intrinsic refheader
func RefHeader(r Ref) (p unsafe.Pointer, length, capacity int) { kernelOnly(); return }

// RefNew refers to a new zero value.
//
//cordon:intrinsic refnew
func RefNew(handle uint32) (_ Ref) { kernelOnly(); return }

// RefBox copies the target to an interface.
//
//cordon:intrinsic refbox
func RefBox(r Ref) (_ any) { kernelOnly(); return }

// RefZero zeroes the target.
//
//cordon:intrinsic refzero
func RefZero(r Ref) { kernelOnly() }

// RefAssign copies src's target to dst's, if they have one representation or dst's is an interface.
//
//cordon:intrinsic refassign
func RefAssign(dst, src Ref) (_ bool) { kernelOnly(); return }

// RefPoint makes a pointer point to a target.
//
//cordon:intrinsic refpoint
func RefPoint(pointer, target Ref) (_ bool) { kernelOnly(); return }

// RefMake sets the target to a new slice.
//
//cordon:intrinsic refmake
func RefMake(r Ref, length, capacity int) (_ bool) { kernelOnly(); return }

// RefSlice sets dst's target to src[low:high:limit].
//
//cordon:intrinsic refslice
func RefSlice(dst, src Ref, low, high, limit int) (_ bool) { kernelOnly(); return }

// RefCopy copies elements between slices or arrays.
//
//cordon:intrinsic refcopy
func RefCopy(dst, src Ref) (_ int) { kernelOnly(); return }

// TypeInfo answers a query about a type.
//
//cordon:intrinsic typeinfo
func TypeInfo(handle uint32, query, i int) (n int, text string) { kernelOnly(); return }

// The queries, as in ir.Query.
const (
	QueryName = iota
	QueryPkg
	QueryElem
	QueryKey
	QueryLen
	QueryNumField
	QueryField
	QueryFieldTag
	QueryFieldPkg
	QueryNumParam
	QueryParam
	QueryNumResult
	QueryResult
	QueryVariadic
	QueryNumMethod
	QueryMethod
	QueryMethodPkg
	QueryImplements
	QueryPointerTo
	QuerySliceOf
	QueryPromoter
)
