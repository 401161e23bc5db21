//go:build unix

package outfile

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner gives f the owner and group of old, as far as the system allows, and reports whether it has that group.
func keepOwner(f *os.File, old fs.FileInfo) bool {
	stat := old.Sys().(*syscall.Stat_t)
	return f.Chown(int(stat.Uid), int(stat.Gid)) == nil || f.Chown(-1, int(stat.Gid)) == nil
}
