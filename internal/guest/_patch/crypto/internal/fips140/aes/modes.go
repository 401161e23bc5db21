package aes

import (
	"crypto/internal/fips140"
	"crypto/internal/fips140/alias"
	"crypto/internal/fips140deps/byteorder"

	"github.com/cordon/cordon/internal/guest/rt"
)

// The host does the modes, and expands the key for each piece. One block alone is quicker here.
type block struct {
	blockExpanded
	key    [32]byte
	keyLen int
}

func newBlock(c *Block, key []byte) *Block {
	c.keyLen = copy(c.key[:], key)
	newBlockExpanded(&c.blockExpanded, key)
	return c
}

// Key returns the key of b, for package gcm.
func Key(b *Block) []byte { return b.key[:b.keyLen] }

func (c *CTR) XORKeyStreamAt(dst, src []byte, offset uint64) {
	switch {
	case len(dst) < len(src):
		panic("crypto/aes: len(dst) < len(src)")
	case alias.InexactOverlap(dst[:len(src)], src):
		panic("crypto/aes: invalid buffer overlap")
	}
	fips140.RecordApproved()
	for first, skip := offset/BlockSize, int(offset%BlockSize); len(src) > 0; skip = 0 {
		var counter [BlockSize]byte
		low, high := add128(c.ivlo, c.ivhi, first)
		byteorder.BEPutUint64(counter[:], high)
		byteorder.BEPutUint64(counter[8:], low)
		n := min(len(src), rt.MaxCipher)
		if skip > 0 {
			var whole [BlockSize]byte
			n = copy(whole[skip:], src)
			rt.AESCTR(whole[:], whole[:], Key(&c.b), counter[:])
			copy(dst[:n], whole[skip:])
		} else {
			rt.AESCTR(dst[:n], src[:n], Key(&c.b), counter[:])
		}
		dst, src, first = dst[n:], src[n:], first+uint64(skip+n)/BlockSize
	}
}

func cryptBlocksEnc(b *Block, iv *[BlockSize]byte, dst, src []byte) {
	for len(src) > 0 {
		n := min(len(src), rt.MaxCipher)
		rt.AESCBC(dst[:n], src[:n], Key(b), iv[:], false)
		copy(iv[:], dst[n-BlockSize:])
		dst, src = dst[n:], src[n:]
	}
}

func cryptBlocksDec(b *Block, iv *[BlockSize]byte, dst, src []byte) {
	for len(src) > 0 {
		n := min(len(src), rt.MaxCipher)
		next := [BlockSize]byte(src[n-BlockSize:])
		rt.AESCBC(dst[:n], src[:n], Key(b), iv[:], true)
		*iv = next
		dst, src = dst[n:], src[n:]
	}
}
