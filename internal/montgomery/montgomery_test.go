package montgomery

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

// number favours the words that carry furthest.
func number(r *rand.Rand, n int) []uint64 {
	x, kinds := make([]uint64, n), 1+r.IntN(4)
	for i := range x {
		x[i] = []uint64{1<<64 - 1, r.Uint64(), 0, 1}[r.IntN(kinds)]
	}
	return x
}

func toBig(x []uint64) *big.Int {
	z := new(big.Int)
	for _, w := range slices.Backward(x) {
		z.Lsh(z, 64).Or(z, new(big.Int).SetUint64(w))
	}
	return z
}

func TestAgainstBig(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		n := []int{1, 2, 3, 4, 4, 5, 6, 7, 8, 9, 16, 33}[r.IntN(12)]
		x, y, m, z := number(r, n), number(r, n), number(r, n), make([]uint64, n)
		m[0] |= 1
		mod := New(m, make([]uint64, Room*n))
		radix, modulus := new(big.Int).Lsh(big.NewInt(1), uint(64*n)), toBig(m)

		want := new(big.Int).Mul(toBig(x), toBig(y))
		q := new(big.Int).ModInverse(modulus, radix)
		q.Mul(q, want).Neg(q).Mod(q, radix)
		if want.Add(want, q.Mul(q, modulus)).Div(want, radix); want.Cmp(modulus) >= 0 {
			want.Sub(want, modulus)
		}
		if mod.Mul(z, x, y); toBig(z).Cmp(want.Mod(want, radix)) != 0 {
			t.Fatalf("%x * %x mod %x = %x, want %x", x, y, m, z, want)
		}
		if mod.Exceeds(x) != (toBig(x).Cmp(modulus) < 0) {
			t.Fatalf("Exceeds is wrong for %x and %x", m, x)
		}
		if !mod.Exceeds(x) || !mod.Exceeds(y) {
			continue
		}
		e := []byte{byte(r.Uint32()), 0, byte(r.Uint32())}[:r.IntN(4)]
		copy(z, y)
		mod.Power(z, x, e, make([]uint64, PowerRoom*n), func(int) {})
		for i := range 8 * len(e) {
			if mod.Mul(y, y, y); e[i/8]<<(i%8)&0x80 != 0 {
				mod.Mul(y, y, x)
			}
		}
		if !slices.Equal(z, y) {
			t.Fatalf("%x ^ %x mod %x = %x, want %x", x, e, m, z, y)
		}
	}
}

func BenchmarkMul(b *testing.B) {
	for _, n := range []int{4, 6, 16, 32} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			r := rand.New(rand.NewPCG(1, 2))
			x, m := number(r, n), number(r, n)
			m[0] |= 1
			mod := New(m, make([]uint64, Room*n))
			for b.Loop() {
				mod.Mul(x, x, x)
			}
		})
	}
}
