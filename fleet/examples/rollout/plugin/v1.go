//go:build !v2 && !v3

package plugin

func price(seats int) (int, error) { return 1000 * seats, nil }
