// Hashes that read words from bytes and strings by pointer.
package main

import (
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/spaolacci/murmur3"
	"github.com/zeebo/xxh3"
)

func main() {
	text := strings.Repeat("the quick brown fox ", 300)
	for _, n := range []int{0, 1, 3, 8, 16, 17, 100, 200, 241, 1024, 1025, 6000} {
		data := []byte(text[:n])
		h := xxh3.New()
		h.Write(data)
		high, low := murmur3.Sum128(data)
		fmt.Println(xxhash.Sum64String(text[:n]), xxh3.HashString(text[:n]), xxh3.Hash128(data), xxh3.HashSeed(data, 7), h.Sum64(), murmur3.Sum32(data), high, low)
	}
}
