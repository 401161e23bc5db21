// Allocates over 2 GiB, and keeps little of it.
package main

type node struct {
	next    *node
	payload []int64
}

func main() {
	var ring [16]*node
	total := 0
	for i := range 140_000 {
		n := &node{next: &node{payload: []int64{int64(i)}}, payload: make([]int64, 2048)}
		n.payload[2047] = int64(i)
		if old := ring[i%len(ring)]; old != nil && (old.payload[2047] != int64(i-len(ring)) || old.next.payload[0] != old.payload[2047]) {
			panic("a live value changed")
		}
		ring[i%len(ring)] = n
		total += 8 * len(n.payload)
	}
	println(total>>30, "GiB")
}
