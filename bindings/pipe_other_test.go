//go:build !unix

package bindings_test

import "os"

// makePipe makes another thing that is denied, since a directory here cannot hold a pipe.
func makePipe(path string) error { return os.Symlink("..", path) }
