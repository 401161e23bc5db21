package heap

import "math/bits"

// A bitmap has a bit for each granule of linear memory.
type bitmap []uint64

func (b bitmap) has(i uint32) bool { return b[i/64]&(1<<(i%64)) != 0 }

func (b bitmap) set(i uint32) { b[i/64] |= 1 << (i % 64) }

// setRange sets the bits from i up to j.
func (b bitmap) setRange(i, j uint32) {
	for i < j {
		n := min(j-i, 64-i%64)
		b[i/64] |= ^uint64(0) >> (64 - n) << (i % 64)
		i += n
	}
}

// last returns the greatest set bit at or below i, or 0.
func (b bitmap) last(i uint32) uint32 {
	w := i / 64
	word := b[w] & (^uint64(0) >> (63 - i%64))
	for word == 0 {
		if w == 0 {
			return 0
		}
		w--
		word = b[w]
	}
	return w*64 + uint32(bits.Len64(word)) - 1
}

// next returns the least bit at or above i that has the given value, or the size of the bitmap.
func (b bitmap) next(i uint32, value bool) uint32 {
	var flip uint64
	if !value {
		flip = ^flip
	}
	mask := ^uint64(0) << (i % 64)
	for w := i / 64; int(w) < len(b); w, mask = w+1, ^uint64(0) {
		if word := (b[w] ^ flip) & mask; word != 0 {
			return w*64 + uint32(bits.TrailingZeros64(word))
		}
	}
	return uint32(len(b)) * 64
}
