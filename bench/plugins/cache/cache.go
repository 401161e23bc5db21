// Package cache is a plugin that keeps many small objects, and replaces them at random.
package cache

type entry struct {
	key   int
	value *[2]int
}

var (
	table []*entry
	seed  uint64
)

// Fill makes n live objects.
func Fill(n int) int {
	table = make([]*entry, n/2)
	for i := range table {
		table[i] = &entry{i, new([2]int)}
	}
	return n
}

// Replace replaces n of them.
func Replace(n int) int {
	for range n / 2 {
		seed = seed*6364136223846793005 + 1442695040888963407
		i := int(seed>>33) % len(table)
		table[i] = &entry{i, new([2]int)}
	}
	return n
}
