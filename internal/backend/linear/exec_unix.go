//go:build unix

package linear

import (
	"errors"

	"golang.org/x/sys/unix"
)

// tryExecutableMemory does to one page what wazero does to its code.
func tryExecutableMemory() error {
	page, err := unix.Mmap(-1, 0, 1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return err
	}
	page[0] = 1 // some policies refuse only a page that was written
	err = unix.Mprotect(page, unix.PROT_READ|unix.PROT_EXEC)
	return errors.Join(err, unix.Munmap(page))
}
