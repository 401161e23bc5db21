// Package forgetest tests the trusted compiler on what no author would write.
//
// It holds only tests: a generator and a mutator of well-typed IR, packages
// forged by hand, a reader of WebAssembly that looks for unmetered cycles, and a
// generator of Go programs whose output must be that of native Go. All are
// seeded. CORDON_LONG=1 makes the batches longer.
package forgetest
