package chacha8rand

import "github.com/cordon/cordon/internal/guest/rt"

// block makes four ChaCha8 blocks and interleaves their words, as c2sp.org/chacha8rand specifies.
func block(seed *[4]uint64, blocks *[32]uint64, counter uint32) {
	clear(blocks[:])
	for lane := range 4 {
		start := [16]uint32{0x61707865, 0x3320646e, 0x79622d32, 0x6b206574, 12: counter + uint32(lane)}
		for i, word := range seed {
			start[4+2*i], start[5+2*i] = uint32(word), uint32(word>>32)
		}
		x := start
		for round := range 8 {
			slant := round & 1 // columns, then diagonals
			for i := range 4 {
				stir(&x[i], &x[4+(i+slant)&3], &x[8+(i+2*slant)&3], &x[12+(i+3*slant)&3])
			}
		}
		for i, word := range x {
			if 4 <= i && i < 12 {
				word += start[i]
			}
			blocks[2*i+lane/2] |= uint64(word) << (lane & 1 * 32)
		}
	}
}

func stir(pa, pb, pc, pd *uint32) {
	a := *pa + *pb
	d := rt.Rotl32(*pd^a, 16)
	c := *pc + d
	b := rt.Rotl32(*pb^c, 12)
	a += b
	d = rt.Rotl32(d^a, 8)
	c += d
	*pa, *pb, *pc, *pd = a, rt.Rotl32(b^c, 7), c, d
}

var shared *State

// Shared returns a number from the instance's generator. The host seeds it on
// first use, so that each number does not cost a host call.
func Shared() uint64 {
	if shared == nil {
		shared = new(State)
		shared.Init([32]byte(rt.ReadRandom(32)))
	}
	for {
		if n, ok := shared.Next(); ok {
			return n
		}
		shared.Refill()
	}
}
