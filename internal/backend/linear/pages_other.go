//go:build unix && !linux

package linear

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const mapUncounted = 0

func useSmallPages([]byte) {}

// dropPages maps new pages over the old, since no advice makes them zero here.
func dropPages(pages []byte) error {
	_, err := unix.MmapPtr(-1, 0, unsafe.Pointer(&pages[0]), uintptr(len(pages)), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE|unix.MAP_FIXED)
	return err
}
