package fiat

import "github.com/cordon/cordon/internal/guest/rt"

const allOnes = 1<<64 - 1

// The primes, lowest word first.
var (
	p224Prime = [4]uint64{1, allOnes - (1<<32 - 1), allOnes, 1<<32 - 1}
	p256Prime = [4]uint64{allOnes, 1<<32 - 1, 0, allOnes - (1<<32 - 2)}
	p384Prime = [6]uint64{1<<32 - 1, allOnes - (1<<32 - 1), allOnes - 1, allOnes, allOnes, allOnes}
	p521Prime = [9]uint64{allOnes, allOnes, allOnes, allOnes, allOnes, allOnes, allOnes, allOnes, 1<<9 - 1}
)

func p224Mul(z, x, y *p224MontgomeryDomainFieldElement) { rt.MontMul(z[:], x[:], y[:], p224Prime[:]) }
func p224Square(z, x *p224MontgomeryDomainFieldElement) { p224Mul(z, x, x) }

func p256Mul(z, x, y *p256MontgomeryDomainFieldElement) { rt.MontMul(z[:], x[:], y[:], p256Prime[:]) }
func p256Square(z, x *p256MontgomeryDomainFieldElement) { p256Mul(z, x, x) }

func p384Mul(z, x, y *p384MontgomeryDomainFieldElement) { rt.MontMul(z[:], x[:], y[:], p384Prime[:]) }
func p384Square(z, x *p384MontgomeryDomainFieldElement) { p384Mul(z, x, x) }

func p521Mul(z, x, y *p521MontgomeryDomainFieldElement) { rt.MontMul(z[:], x[:], y[:], p521Prime[:]) }
func p521Square(z, x *p521MontgomeryDomainFieldElement) { p521Mul(z, x, x) }

// Invert sets e to 1/x, or to 0 if x is 0, by Fermat's little theorem.
func (e *P256Element) Invert(x *P256Element) *P256Element {
	var z P256Element
	z.One()
	// Points that were parsed, or that the host made, have 1 as their denominator. That is no secret.
	var difference uint64
	for i := range z.x {
		difference |= z.x[i] ^ x.x[i]
	}
	if difference != 0 {
		var exponent [p256ElementLen]byte
		for i := range exponent {
			exponent[len(exponent)-1-i] = byte(p256Prime[i/8] >> (i % 8 * 8))
		}
		exponent[len(exponent)-1] -= 2
		rt.MontPow(z.x[:], x.x[:], p256Prime[:], exponent[:])
	}
	return e.Set(&z)
}
