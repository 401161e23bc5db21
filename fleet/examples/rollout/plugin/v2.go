//go:build v2

package plugin

// price gives a discount for each seat after the first.
func price(seats int) (int, error) { return 1000 + 800*(seats-1), nil }
