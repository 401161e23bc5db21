//go:build !unix && !windows

package engine

import "errors"

func tryExecutableMemory() error { return errors.ErrUnsupported }
