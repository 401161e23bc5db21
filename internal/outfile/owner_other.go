//go:build !unix

package outfile

import (
	"io/fs"
	"os"
)

// keepOwner has nothing to do where a file takes its rights from its directory.
func keepOwner(*os.File, fs.FileInfo) bool { return true }
