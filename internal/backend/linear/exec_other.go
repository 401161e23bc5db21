//go:build !unix && !windows

package linear

import "errors"

func tryExecutableMemory() error { return errors.ErrUnsupported }
