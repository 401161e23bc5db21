package main

import (
	"fmt"
	"hash/maphash"
	"math"
	"strings"
)

type key struct {
	name string
	at   *int
	held any
}

func same[T comparable](seed maphash.Seed, a, b T) {
	var x, y maphash.Hash
	x.SetSeed(seed)
	y.SetSeed(seed)
	maphash.WriteComparable(&x, a)
	maphash.WriteComparable(&y, b)
	fmt.Println(maphash.Comparable(seed, a) == maphash.Comparable(seed, b), x.Sum64() == y.Sum64())
}

func main() {
	seed, p := maphash.MakeSeed(), new(int)
	same(seed, 1, 1)
	same(seed, 1, 2)
	same(seed, 0, math.Copysign(0, -1))
	same(seed, math.NaN(), math.NaN())
	same(seed, key{"ab", p, 1}, key{strings.ToLower("AB"), p, 1})
	same(seed, key{"ab", p, 1}, key{"ab", new(int), 1})
	same[any](seed, nil, nil)
	same[any](seed, [2]string{"a", "b"}, [2]string{"b", "a"})
	fmt.Println(maphash.Comparable(seed, 1) == maphash.Comparable(maphash.MakeSeed(), 1))

	// However a text is cut, its hash is the same.
	for _, n := range []int{0, 7, 128, 129, 256, 1000} {
		text := strings.Repeat("abc", n)[:n]
		var h maphash.Hash
		h.SetSeed(seed)
		h.WriteString(text[:n/3])
		h.Write([]byte(text[n/3:]))
		fmt.Println(h.Sum64() == maphash.String(seed, text), h.Sum64() == maphash.Bytes(seed, []byte(text)), h.Sum64() == maphash.String(seed, text+"\x00"))
	}

	buckets := map[uint64]bool{}
	for i := range 2000 {
		buckets[maphash.Comparable(seed, i<<40)%16] = true
		buckets[16+maphash.String(seed, fmt.Sprint(i))%16] = true
	}
	fmt.Println(len(buckets))

	defer func() { fmt.Println(recover()) }()
	maphash.Comparable[any](seed, []int{})
}
