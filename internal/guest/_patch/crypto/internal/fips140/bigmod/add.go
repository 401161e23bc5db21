package bigmod

import "math/bits"

// Add sets x = x + y mod m, in constant time. Preparing a modulus is mostly
// this, so it makes two passes and no copy.
func (x *Nat) Add(y *Nat, m *Modulus) *Nat {
	sum := x.limbs
	other, modulus := y.limbs[:len(sum)], m.nat.limbs[:len(sum)]
	var carry, borrow uint
	for i, limb := range sum {
		limb, carry = bits.Add(limb, other[i], carry)
		_, borrow = bits.Sub(limb, modulus[i], borrow)
		sum[i] = limb
	}
	mask := -(carry | (borrow ^ 1))
	borrow = 0
	for i, limb := range sum {
		sum[i], borrow = bits.Sub(limb, modulus[i]&mask, borrow)
	}
	return x
}

// bitLen is one instruction here, and not the table that Go's avoids.
func bitLen(n uint) int { return bits.UintSize - bits.LeadingZeros(n) }
