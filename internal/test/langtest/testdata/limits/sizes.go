// Fills half of 4 MiB with one size after another, so freed space must serve other sizes.
package main

type block struct {
	next *block
	data []byte
}

var kept *block

func main() {
	for _, size := range []int{16, 1 << 20, 100, 40_000, 700, 2 << 20, 48, 5000} {
		kept = nil
		for range max(1, (2<<20)/(size+32)) {
			kept = &block{kept, make([]byte, size)}
		}
	}
	println("done")
}
