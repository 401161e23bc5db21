// Package lower turns a verified kernel into WebAssembly, with metering.
//
// [Lower] is the entry, and package abi says what its output expects of a back end
// and of the engine. The kernel is trusted to be well-formed, but not to be
// reasonable: the work done, and the module's size, are bounded.
//
// # Analysis
//
// Two questions are answered for the whole kernel first. Which allocations escape?
// The others live in locals or in the frame (escape.go). And which functions can be
// active when the engine walks the stack, to collect or to trace? The others need
// neither sites nor roots, and a direct call of one is no safepoint.
//
// Each function's frame is then planned (frame.go). A register lives from its
// definition to its last use, or to the last branch back of a loop that uses it. It
// needs a slot only if it is too big for locals, or holds a reference across a safepoint.
//
// # Emission
//
// Code is written in one pass, callees first, so that a call usually knows whether
// its callee can unwind. The IR's constructs map straight to WebAssembly's. A small
// value is spread over locals, one for each leaf of its type (form.go), and a big
// one is an address. What a check has established is remembered until its construct
// ends (fact.go), so that it is not checked again.
//
// # Metering
//
// An instruction costs fuel by the size of its code. Costs add up along a path at
// compile time, and are subtracted where paths meet. The fuel is tested at entries,
// on back edges and after each few hundred units of straight code, so that no cycle
// is unmetered (meter.go). Any change to the code that is emitted may change fuel.
//
// # The barrier
//
// An instruction that can overwrite a reference in the heap or in a global first tests
// whether the collector is marking, and if so tells it of the old value (barrier.go).
//
// # Unwinding
//
// A fault branches to a handler, which records its site and operands, and returns
// with a flag in the fuel. Each caller that sees the flag records its own site and
// returns too, until a guard clears it (fault.go).
package lower
