// Package ir defines kernels: the typed programs that the compiler writes and
// a host loads.
//
// A [Kernel] is a set of tables that refer to each other by index. Its code is
// a flat list of [Instr] with structured control flow. Every register is
// defined once, and is visible from its definition to the end of the construct
// that holds the definition, so a use is always dominated by it. State that
// changes lives in a variable ([OpVar]) or in memory ([OpNew], [OpGlobal]).
//
// The IR says what a program means, not how it runs: it holds no offsets,
// pointer widths or fuel costs. Maps, channels, defer and the scheduler are not
// instructions. They are ordinary code that the compiler puts in the kernel.
//
// Decoded and parsed kernels are untrusted. Their indices may be out of range
// and their types cyclic, so only the verifier may look at one first.
package ir
