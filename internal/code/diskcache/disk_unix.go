//go:build unix

package diskcache

import (
	"errors"
	"syscall"
)

// isDiskTrouble reports whether an error comes from a lack of space or a failing disk, and so may pass.
func isDiskTrouble(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	return errno == syscall.ENOSPC || errno == syscall.EDQUOT || errno == syscall.EFBIG || errno == syscall.EIO
}
