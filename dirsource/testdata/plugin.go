// Package plugin is the example's.
package plugin

// Double returns twice n.
func Double(n int) int { return 2 * n }
