// Package runaway is a plugin that never answers.
package runaway

// Score loops for ever.
func Score(city string) int {
	for {
		city = city[:0]
	}
}
