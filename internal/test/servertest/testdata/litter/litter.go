// Package litter makes garbage, from its initialization on.
package litter

var last []byte

func init() { Litter(40, 100<<10) }

func Litter(n, size int) {
	for range n {
		last = make([]byte, size)
	}
	last = nil
}
