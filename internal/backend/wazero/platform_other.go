//go:build !unix && !windows

package wazero

import "errors"

func tryExecutableMemory() error { return errors.ErrUnsupported }
