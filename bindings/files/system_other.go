//go:build !(darwin || dragonfly || freebsd || linux || netbsd || openbsd)

package files

import (
	"errors"
	"io/fs"
	"os"
)

// Package os shows no numbers or owners of files here, and there is no flock.

func fileNumber(fs.FileInfo) uint64         { return 0 }
func copyOwner(*os.File, fs.FileInfo) error { return nil }
func lockShared(*os.File) error             { return errors.ErrUnsupported }
func lockExclusive(*os.File) error          { return errors.ErrUnsupported }
