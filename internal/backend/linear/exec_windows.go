package linear

import (
	"errors"

	"golang.org/x/sys/windows"
)

// tryExecutableMemory does to one page what wazero does to its code.
func tryExecutableMemory() error {
	page, err := windows.VirtualAlloc(0, 1, windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return err
	}
	var before uint32
	err = windows.VirtualProtect(page, 1, windows.PAGE_EXECUTE_READ, &before)
	return errors.Join(err, windows.VirtualFree(page, 0, windows.MEM_RELEASE))
}
