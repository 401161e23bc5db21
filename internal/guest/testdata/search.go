// Searches for bytes, around each length at which the kernel hands over to the host or the host to its next stretch.
package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
)

func main() {
	r := rand.New(rand.NewPCG(3, 4))
	edges := []int{0, 8, 64, 128, 256, 384, 896, 1920, 32640, 65408, 98176}
	for _, edge := range edges {
		sum := 0
		note := func(results ...int) {
			for _, n := range results {
				sum = sum*1000003 + n
			}
		}
		for range 400 - min(edge/100, 360) {
			// Few letters make near misses, and these differ only in the bits that tricks with words confuse.
			letters := []byte{0, 1, 0x80, 0x7f, 0xff}[r.IntN(3):][:1+r.IntN(3)]
			text := make([]byte, max(0, edge+r.IntN(20)-10+r.IntN(2)*300))
			needle := make([]byte, []int{1, 1, 2, 3, 8, 9, 33, 63, 64, 65}[r.IntN(10)])
			for _, b := range [][]byte{text, needle} {
				for i := range b {
					b[i] = letters[r.IntN(len(letters))]
				}
			}
			if r.IntN(4) > 0 {
				needle[r.IntN(len(needle))] = 'x'
			}
			if r.IntN(4) > 0 {
				copy(text[min(max(0, edge+2-r.IntN(len(needle)+4)), len(text)):], needle)
			}
			s, sub := string(text), string(needle)
			note(bytes.Index(text, needle), bytes.IndexByte(text, needle[0]), bytes.Count(text, needle), bytes.Count(text, letters[:1]))
			note(strings.Index(s, sub), strings.IndexByte(s, 'x'), strings.Count(s, sub), strings.Count(s, "\x80"))
			note(strings.IndexRune(s+"\u0080é", 'é'), bytes.IndexRune(text, 0x80), bytes.IndexAny(text, "éx"), bytes.LastIndexAny(needle, "é"))
		}
		fmt.Println(edge, sum)
	}
	runes := strings.Repeat("ѩĩ", 300) + "é"
	fmt.Println(strings.IndexRune(runes, 'é'), bytes.IndexRune([]byte(runes), 'é'), bytes.IndexAny([]byte("aé"), runes), bytes.LastIndexAny([]byte("éa"), runes))
}
