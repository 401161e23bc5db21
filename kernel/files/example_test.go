package files_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/cordon/cordon/kernel/files"
	"github.com/cordon/cordon/kernel/kerneltest"
)

func ExampleMount() {
	// Only a test needs these three lines. In the sandbox, the host offers the mount.
	dir, _ := os.MkdirTemp("", "data")
	defer os.RemoveAll(dir)
	ctx := kerneltest.WithMount(context.Background(), "data", dir)

	data := files.Mount(ctx, "data")
	fmt.Println(data.MkdirAll("notes"), data.WriteFile("notes/today.txt", []byte("buy milk")))
	fmt.Println(fs.Glob(data, "*/*.txt"))

	_, err := data.ReadFile("../secret")
	fmt.Println(errors.Is(err, files.ErrDenied))
	// Output:
	// <nil> <nil>
	// [notes/today.txt] <nil>
	// true
}
