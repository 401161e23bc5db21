// Package langtest tests that a kernel gives Go's answers. It has no code of its own.
//
// The language tests build each program in testdata with the Go toolchain, and
// compare its output and its fate with those of "cordon run". The conformance
// test runs the programs of Go's own test suite.
package langtest
