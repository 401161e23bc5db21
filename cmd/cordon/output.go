package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon/internal/apierr"
	"github.com/cordon/cordon/internal/outfile"
)

// checkOutput is for a flag's file, which is written after a run. It refuses one that
// could not be written, or that is source, a package or one of the command's other files.
func checkOutput(cmd *cobra.Command, flag, example string, others ...string) error {
	path := cmd.Flag(flag).Value.String()
	existing, _ := os.Stat(path)
	isSame := func(other string) bool {
		info, err := os.Stat(other)
		return err == nil && os.SameFile(info, existing) || destination(other) == destination(path)
	}
	if ext := filepath.Ext(destination(path)); path == "" || ext == ".go" || ext == ".cordon" || existing != nil && existing.IsDir() || slices.ContainsFunc(others, isSame) {
		return usage(cmd, "--%s needs a file of its own to write, and not %q", flag, path).Fix("name one such as %s", example)
	}
	if _, err := os.Stat(filepath.Dir(outfile.Target(path))); errors.Is(err, fs.ErrNotExist) {
		return fileError("write", path, err)
	}
	return nil
}

// destination returns one name for all the paths that lead to a file, which need not exist.
func destination(path string) string {
	abs, _ := filepath.Abs(outfile.Target(path)) // without a working directory, writing fails too
	return outfile.Target(abs)
}

// thenFailed returns a run's error, which decides the exit status, with a later one after it. Either may be nil.
func thenFailed(runErr, err error) error {
	if err == nil {
		return runErr
	}
	return slices.Concat(details(runErr), details(apierr.Inward(err)))
}
