package subtle

import "crypto/internal/fips140/alias"

func XORBytes(dst, x, y []byte) int {
	n := min(len(x), len(y))
	switch {
	case n > len(dst):
		panic("subtle.XORBytes: dst too short")
	case alias.InexactOverlap(dst[:n], x[:n]) || alias.InexactOverlap(dst[:n], y[:n]):
		panic("subtle.XORBytes: invalid overlap")
	}
	for i := range n {
		dst[i] = x[i] ^ y[i]
	}
	return n
}
