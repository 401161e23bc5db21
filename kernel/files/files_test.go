//go:build !cordon

package files_test

import (
	"bytes"
	"errors"
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/cordon/cordon/kernel/files"
	"github.com/cordon/cordon/kernel/kerneltest"
)

// Open files and directories are the same code in the sandbox, so this checks them for both.
func TestFSMeetsItsContract(t *testing.T) {
	ctx := kerneltest.WithMount(t.Context(), "data", t.TempDir())
	data := files.Mount(ctx, "data")
	if err := errors.Join(
		data.MkdirAll("a/b"), data.Mkdir("gone"), data.WriteFile("a/b/c", bytes.Repeat([]byte("0123456789"), 100)),
		data.WriteFile("first", nil), data.Rename("first", "empty"), data.Remove("gone"), data.RemoveAll("gone"),
	); err != nil {
		t.Fatal(err)
	}
	if err := fstest.TestFS(data, "a/b/c", "empty"); err != nil {
		t.Error(err)
	}
	if _, err := data.Stat("gone"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a removed directory: %v", err)
	}
	if _, err := files.Mount(ctx, "other").Open("."); !errors.Is(err, files.ErrDenied) || !errors.Is(err, fs.ErrPermission) {
		t.Errorf("a mount that was not supplied: %v", err)
	}
}
