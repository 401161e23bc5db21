// Package plugin only reads.
package plugin

import (
	"context"
	"io/fs"

	"github.com/cordon/cordon/kernel/files"
)

func Read(ctx context.Context) (string, error) {
	sub, err := fs.Sub(files.Mount(ctx, "assets"), "a")
	if err != nil {
		return "", err
	}
	data, err := fs.ReadFile(sub, "b.txt")
	return string(data), err
}
