// Package containtest holds the tests that a runaway plugin or an enormous
// package cannot take its host down. They read /proc, so they run on Linux.
package containtest
