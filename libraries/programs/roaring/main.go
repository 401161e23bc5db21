// Serializes bitmaps, and reads them in place.
package main

import (
	"fmt"

	"github.com/RoaringBitmap/roaring/v2"
)

func main() {
	a, b := roaring.BitmapOf(1, 5, 1<<20), roaring.New()
	for i := range uint32(20000) {
		b.Add(i * 5)
	}
	b.AddRange(1<<20, 1<<20+500)
	b.RunOptimize()
	data, err := b.ToBytes()
	c := roaring.New()
	n, err2 := c.FromUnsafeBytes(data)
	fmt.Println(len(data), n, err, err2, c.GetCardinality(), roaring.And(a, c), c.Equals(b), b.Checksum())
}
