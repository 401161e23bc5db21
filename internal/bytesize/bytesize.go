// Package bytesize reads and writes sizes such as 256MiB.
package bytesize

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
)

var units = map[string]int64{
	"": 1, "b": 1,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
}

// Parse reads a number of bytes, with or without a unit: 4096, 64KiB, 1.5 GB.
func Parse(s string) (int64, error) {
	text := strings.TrimSpace(s)
	suffix := strings.TrimLeft(text, "0123456789.")
	n, isNumber := new(big.Rat).SetString(text[:len(text)-len(suffix)])
	unit, isUnit := units[strings.ToLower(strings.TrimSpace(suffix))]
	if !isNumber || !isUnit {
		return 0, fmt.Errorf("%q is not a size such as 4096, 64KiB or 256MiB", s)
	}
	n.Mul(n, big.NewRat(unit, 1))
	if !n.IsInt() || !n.Num().IsInt64() {
		return 0, fmt.Errorf("%q is not a whole number of bytes below 2^63", s)
	}
	return n.Num().Int64(), nil
}

// Format writes n in the largest binary unit that divides it.
func Format(n int64) string {
	unit := "B"
	for _, next := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if n == 0 || n%1024 != 0 {
			break
		}
		n, unit = n/1024, next
	}
	return strconv.FormatInt(n, 10) + unit
}
