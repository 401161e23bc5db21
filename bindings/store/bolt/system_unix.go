//go:build !windows

package bolt

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// initialMapping is address space only. To map more, a writer must wait for every reader, such as a backup.
const initialMapping = 1 << 30

// isFull goes by the text, since bbolt keeps only that of an error in growing the file.
func isFull(err error) bool {
	return slices.ContainsFunc([]error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG}, func(full error) bool {
		return strings.HasSuffix(err.Error(), full.Error())
	})
}

// syncDir makes the name of a file durable.
func syncDir(path string) error {
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
