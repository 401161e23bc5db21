package ir

import "context"

// Sizes says how many bytes of a package file each of its parts takes. Text that
// is used twice counts where it first appears. The few bytes of the rest are left out.
type Sizes struct {
	// Each is parallel to the kernel's table. A function's size includes its code.
	Files, Strings, Types, Globals, Funcs []int
}

// Measure reads a package file as [Decode] does, for the sizes of its parts.
func Measure(data []byte) (*Sizes, error) {
	sizes := &Sizes{}
	_, err := decode(context.Background(), data, sizes)
	return sizes, err
}

// measured returns read, which then also appends to a list the bytes that it reads.
func measured[T any](d *decoder, list *[]int, read func() T) func() T {
	if !d.measures {
		return read
	}
	return func() T {
		from := d.off
		item := read()
		*list = append(*list, d.off-from)
		return item
	}
}

// measure adds the bytes since an offset to item i of a list.
func (d *decoder) measure(list []int, i, from int) {
	if d.measures {
		list[i] += d.off - from
	}
}
