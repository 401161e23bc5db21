// Package engine runs verified kernels. It has their threads and intrinsics, and
// leaves memory to package heap and native code to package backend.
//
// [Compile] makes a [Program], and [Program.NewInstance] an [Instance]. All that
// an instance does happens in a [Run], which holds a context, a [Budget] and what
// was used of it. The engine knows nothing of bindings or policies: it takes
// [Limits], and an [Extern] for each of the kernel's externs.
//
// Everything read from linear memory is untrusted, the engine's own frames included.
//
// # A call
//
// [Instance.Call] has an [Exchange] write the arguments, enters the code on the
// main thread, and has the exchange read the results. The code comes back through
// six imports (imports.go): for more fuel, stack or heap, for a long copy, for the write barrier, and
// for an instruction that the engine performs (hostop.go).
//
// # Fuel
//
// A run hands its fuel out in slices. Kernel code carries the slice as a parameter,
// and each import passes it to the heap, where the host's work is charged. Between
// slices the run looks at the clock and the context.
//
// # Threads
//
// A thread is a coroutine, with a native stack and a shadow stack of heap segments.
// The scheduler is in the kernel: the engine only makes a thread, or switches to
// the one that it is told to. The main thread is the hub, and each of the others is
// a Go coroutine that it resumes. A plain extern runs on the caller's goroutine or
// on a helper, never on a coroutine. An async one has a goroutine to itself.
//
// # Runs that overlap
//
// The kernel is entered for one run at a time. If it exports a scheduler, each
// call that leaves a goroutine or a timer ends with a step that hands them to the
// background, which [Instance.Background] runs when it is due (background.go).
// An ordinary call that waits lets the background run within it, in a nested run
// (nest.go). A concurrent call returns to the host instead, suspended, and is
// entered again when it can go on (overlap.go). The kernel says which run it works
// for, and is believed: a lie moves costs only among the plugin's own budgets.
//
// # Failure
//
// A limit, an extern's error and a corrupt memory all finish the instance. The
// engine records the reason and panics, which abandons the native code, so no
// deferred call of the kernel runs. The call recovers, and frees the instance.
package engine
