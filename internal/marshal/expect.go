package marshal

import "math/bits"

// A kernel unpacks maps and times before the export's own code runs, and copies
// whatever holds them. These estimates of that work err on the high side, so
// that arguments which would finish an instance there are refused instead.

// expectMap accounts for a map of n entries, whose key and value together have a size.
func (c *Copier) expectMap(n int, size uint32) {
	const (
		headerBytes, entryExtra, slotBytes = 128, 16, 8
		mapFuel, insertFuel                = 400, 250
		// The kernel makes room at once for this many entries, and grows its arrays after that.
		presized, growth = 1 << 16, 3
	)
	c.unpacked++
	slots := int64(1) << bits.Len(uint(max(2*n-1, 0)))
	bytes := int64(n)*(int64(size)+entryExtra) + slots*slotBytes
	if n > presized {
		bytes *= growth
	}
	c.run.Expect(headerBytes+bytes, mapFuel+int64(n)*insertFuel+bytes/2)
}

func (c *Copier) expectTime(zone string) {
	const timeFuel, zoneBytes = 400, 192
	c.unpacked++
	if zone == "UTC" {
		c.run.Expect(0, timeFuel)
	} else {
		c.run.Expect(zoneBytes, 2*timeFuel)
	}
}

// expectCopy accounts for n values of a size, if any of them was unpacked since the count was before.
func (c *Copier) expectCopy(before, n int, size uint32) {
	const header, copyFuel = 16, 30
	if c.unpacked != before {
		bytes := header + int64(n)*int64(size)
		c.run.Expect(bytes, int64(n)*copyFuel+bytes/2)
	}
}
