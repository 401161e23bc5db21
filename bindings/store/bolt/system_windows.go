package bolt

import (
	"errors"

	"golang.org/x/sys/windows"
)

// initialMapping is none, since here bbolt grows the file to the size of its mapping.
const initialMapping = 0

func isFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL)
}

// syncDir has nothing to do, since a directory cannot be synced here.
func syncDir(string) error { return nil }
