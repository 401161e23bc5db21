//go:build !unix

package diskcache

import (
	"errors"
	"runtime"
)

// checkPrivate refuses every directory, since file modes do not say here who can write to one.
func checkPrivate(string) error {
	return errors.New("a directory cannot be checked for privacy on " + runtime.GOOS)
}
