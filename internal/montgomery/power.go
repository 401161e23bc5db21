package montgomery

import "crypto/subtle"

const (
	window = 4
	powers = 1<<window - 1

	// PowerRoom is how many words of scratch space Power needs for each of the modulus.
	PowerRoom = powers + 1
)

// Power squares z for each bit of a big-endian exponent, and multiplies it by x if the bit is set.
// Both are below the modulus. It calls pay with a small number of products before it forms them.
func (mod *Modulus) Power(z, x []uint64, exponent []byte, scratch []uint64, pay func(products int)) {
	n := len(z)
	power := func(i int) []uint64 { return scratch[i*n : (i+1)*n] }
	copy(power(1), x)
	for i := 2; i <= powers; i++ {
		pay(1)
		mod.Mul(power(i), power(i-1), x)
	}
	factor := power(0)
	for i := range 2 * len(exponent) {
		pay(window + 2) // choosing the factor takes less than one
		digit := exponent[i/2] >> (window * (1 - i%2)) & powers
		for range window {
			mod.Mul(z, z, z)
		}
		for j := 1; j <= powers; j++ {
			assign(factor, power(j), -uint64(subtle.ConstantTimeByteEq(digit, uint8(j))))
		}
		mod.Mul(factor, factor, z)
		assign(z, factor, uint64(subtle.ConstantTimeByteEq(digit, 0))-1)
	}
}
