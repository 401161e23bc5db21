// Package plugin is the example's.
package plugin

import (
	"context"

	"github.com/cordon/cordon/kernel"
	"github.com/cordon/cordon/kernel/files"
)

// Save writes a file, and returns "saved" or the error's code.
func Save(ctx context.Context, name, text string) string {
	if err := files.Mount(ctx, "data").WriteFile(name, []byte(text)); err != nil {
		return kernel.Code(err)
	}
	return "saved"
}
