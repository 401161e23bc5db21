// Package programs holds ordinary programs that need only the default access rules.
// It is a plugin as it stands. A workload panics if its own work goes wrong.
package programs
