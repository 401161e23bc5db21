// Package irtext prints kernels as text, and parses them back.
//
// [Print] serves cordon inspect and debugging. [Parse] serves tests, which can
// write a kernel by hand, well-formed or not:
//
//	type Point struct{ X int; Y int }
//
//	func Sum(p Point) int {
//		x int = field 0 p
//		y int = field 1 p
//		sum = add x y
//		return sum
//	}
//
//	export Sum = Sum
//
// A host never parses text, and Parse is not hardened against an enemy. It checks
// nothing but syntax and names: pass its result to the verifier. The syntax is
// described in docs/ir.md.
package irtext
