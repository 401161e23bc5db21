package files

import (
	"io/fs"
	"path/filepath"
	"strings"
	"unicode"
)

// Bounds on a name.
const (
	maxName    = 1024
	maxElement = 255
	maxDepth   = 32
)

// tempPrefix begins the name of a file that is being written. Plugins can neither see nor name one.
const tempPrefix = ".cordon-tmp-"

// checkName accepts the names that mean a place beneath the root on every system.
func checkName(name string) error {
	if len(name) > maxName || depth(name) > maxDepth {
		return errTooLong
	}
	if strings.HasPrefix(name, "/") || strings.Contains(name, `\`) {
		return errOutside
	}
	for element := range strings.SplitSeq(name, "/") {
		switch {
		case element == "..":
			return errOutside
		case len(element) > maxElement:
			return errTooLong
		case strings.HasPrefix(strings.ToLower(element), tempPrefix):
			return errReserved
		}
	}
	if !fs.ValidPath(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return errMalformed
	}
	// On Windows this refuses drives, streams and devices.
	if _, err := filepath.Localize(name); err != nil {
		return errReserved
	}
	return nil
}

func depth(name string) int { return strings.Count(name, "/") + 1 }
