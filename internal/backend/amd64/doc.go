// Package amd64 generates machine code for one function of a lowered module at a time.
//
// It is not trusted. Package check decides whether what it makes may run, and says what
// forms that code must have; the two share nothing. It is safe Go, so its worst is a panic.
//
// [Parse] indexes a module, and [Module.Compile] takes a function through these steps:
//
//   - build.go makes blocks of values from the WebAssembly, and locals.go puts them in SSA form.
//   - simplify.go folds addresses, comparisons and loads into the instructions that use them.
//   - live.go finds the loops, the rare blocks, and where each value is live.
//   - alloc.go allocates registers in one pass, as integer.go, float.go and call.go encode.
//     The value that gives way is the one whose next use is furthest, and where paths
//     meet, edge.go makes the others fit the usual one.
//   - layout.go orders the pieces, with the rare ones last, and joins them with jumps.
//
// The work is linear in the function's size and the blocks that its values live
// through, both of which lowering bounds.
//
// # Conventions
//
// A call keeps no register. Values pass in [IntParams], [IntResults] and the first
// [FloatParams] vector registers, and then in the control block. The high half of an i32 is
// undefined. Linear memory is the segment GS, with 32-bit addresses, so an access needs no check.
package amd64
