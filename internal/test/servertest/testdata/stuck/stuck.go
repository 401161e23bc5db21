// Package stuck has a binding, and an initialization that never ends.
package stuck

var spins int

func init() {
	for spins >= 0 {
		spins ^= 1
	}
}

func Print() { println(spins) }
