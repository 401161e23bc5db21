// Package plugin seeds its own generators.
package plugin

import (
	oldrand "math/rand"
	"math/rand/v2"
)

func Seeded() []uint64 {
	old, data := oldrand.New(oldrand.NewSource(7)), make([]byte, 3)
	old.Read(data)
	return []uint64{uint64(data[2]), old.Uint64(), rand.New(rand.NewPCG(1, 2)).Uint64N(1000), rand.NewChaCha8([32]byte{1}).Uint64()}
}
