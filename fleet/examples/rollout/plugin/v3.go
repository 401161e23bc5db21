//go:build v3

package plugin

import "errors"

// price has a bug: its table ends too soon.
func price(seats int) (int, error) {
	table := map[int]int{1: 1000, 2: 1700}
	if cents, ok := table[seats]; ok {
		return cents, nil
	}
	return 0, errors.New("no price for so many seats")
}
