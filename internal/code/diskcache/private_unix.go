//go:build unix

package diskcache

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// checkPrivate refuses a directory that another user could write to, or swap for one of their own.
// Path must hold no link. A POSIX access control list that lets anyone write shows in the group's bits.
func checkPrivate(path string) error {
	for dir := path; ; dir = filepath.Dir(dir) {
		info, err := os.Lstat(dir)
		if err != nil {
			return err
		}
		owner, mode := int(info.Sys().(*syscall.Stat_t).Uid), info.Mode()
		switch {
		case !info.IsDir():
			return fmt.Errorf("%s is not a directory", dir)
		case owner != os.Geteuid() && (dir == path || owner != 0):
			return fmt.Errorf("%s belongs to another user", dir)
		case mode&0o022 != 0 && (dir == path || mode&fs.ModeSticky == 0):
			return fmt.Errorf("other users can write to %s", dir)
		case dir == filepath.Dir(dir):
			return nil
		}
	}
}
