package maphash

import (
	"internal/chacha8rand"
	"math/bits"

	"github.com/cordon/cordon/internal/guest/rt"
)

func randUint64() uint64 { return chacha8rand.Shared() }

func rthash(buf []byte, seed uint64) uint64     { return hashText(buf, seed) }
func rthashString(s string, seed uint64) uint64 { return hashText(s, seed) }

// hashText multiplies each word by a key that comes from the seed, so that no
// two texts collide under every seed.
func hashText[T string | []byte](text T, seed uint64) uint64 {
	if len(text) == 0 {
		return seed // a Hash counts on it after it has flushed
	}
	key := rt.HashWord(seed, 0) | 1
	sum := rt.HashWord(seed, uint64(len(text)))
	for len(text) > 0 {
		var word uint64
		n := min(len(text), 8)
		for i := range n {
			word |= uint64(text[i]) << (8 * i)
		}
		high, low := bits.Mul64(sum^word, key)
		sum, text = high^low, text[n:]
	}
	return spread(sum)
}

func comparableHash[T comparable](v T, seed Seed) uint64 { return spread(rt.Hash(seed.s, v)) }

func writeComparable[T comparable](h *Hash, v T) {
	h.initSeed()
	h.state.s = comparableHash(v, h.state)
}

// spread makes the low bits of a hash as good as its high ones.
func spread(sum uint64) uint64 {
	sum = rt.HashWord(sum, 0)
	return sum ^ sum>>32
}
