package gcm

import (
	"crypto/internal/fips140deps/byteorder"

	"github.com/cordon/cordon/internal/guest/rt"
)

// An element of GHASH's field is the big-endian halves of a block. Its first bit is the constant term.
type element struct{ first, second uint64 }

func elementOf(b []byte) element { return element{byteorder.BEUint64(b), byteorder.BEUint64(b[8:])} }

func (x element) plus(y element) element { return element{x.first ^ y.first, x.second ^ y.second} }

// times takes constant time.
func (x element) times(y element) (z element) {
	for _, word := range [2]uint64{y.first, y.second} {
		for range 64 {
			set, wraps := -(word >> 63), -(x.second & 1)
			z = z.plus(element{x.first & set, x.second & set})
			x = element{x.first>>1 ^ wraps&(0xe1<<56), x.second>>1 | x.first<<63}
			word <<= 1
		}
	}
	return z
}

// A hasher computes GHASH of any length from the host's tags for pieces of it. With
// the piece as additional data, and no text, a tag is mask + (GHASH of the blocks + lengths)*h.
type hasher struct {
	key []byte
	// squares[i] is h to the power of 2^i, of which some are known.
	squares [13]element
	known   int
	// mask is that of the nonce of zeros.
	mask element
}

func newHasher(key []byte) hasher {
	var zero [gcmBlockSize]byte
	var stream [2 * gcmBlockSize]byte
	rt.AESCTR(stream[:], stream[:], key, zero[:])
	return hasher{key: key, squares: [13]element{elementOf(stream[:])}, known: 1, mask: elementOf(stream[gcmBlockSize:])}
}

// shift multiplies x by h, once for each block of a piece.
func (s *hasher) shift(x element, blocks int) element {
	for i := 0; blocks>>i != 0; i++ {
		if i == s.known {
			s.squares[i] = s.squares[i-1].times(s.squares[i-1])
			s.known++
		}
		if blocks>>i&1 != 0 {
			x = x.times(s.squares[i])
		}
	}
	return x
}

// lengths returns the term that ends a hash of so many bytes.
func (s *hasher) lengths(data, text int) element {
	return s.squares[0].times(element{8 * uint64(data), 8 * uint64(text)})
}

// sum returns GHASH of the data and the text, each padded to whole blocks, and then of their lengths.
func (s *hasher) sum(data, text []byte) (out [gcmBlockSize]byte) {
	var total element // the hash so far, times h
	var nonce [gcmStandardNonceSize]byte
	begun := false
	for _, rest := range [2][]byte{data, text} {
		for len(rest) > 0 {
			n := min(len(rest), rt.MaxCipher)
			if begun {
				total = s.shift(total, (n+gcmBlockSize-1)/gcmBlockSize)
			}
			rt.AESGCM(out[:], nil, s.key, nonce[:], rest[:n])
			total = total.plus(elementOf(out[:])).plus(s.mask).plus(s.lengths(n, 0))
			rest, begun = rest[n:], true
		}
	}
	total = total.plus(s.lengths(len(data), len(text)))
	byteorder.BEPutUint64(out[:], total.first)
	byteorder.BEPutUint64(out[8:], total.second)
	return out
}
