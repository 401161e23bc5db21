// Package plugin is the example's.
package plugin

import "math/rand/v2"

// Draw returns a random number.
func Draw() uint64 { return rand.Uint64() }
