// Package plugin is the example's.
package plugin

import (
	"context"
	"io"

	"github.com/cordon/cordon/kernel"
	"github.com/cordon/cordon/kernel/web"
)

// Fetch returns the body at a URL, or the error's code.
func Fetch(ctx context.Context, url string) (string, error) {
	resp, err := web.Get(ctx, url)
	if err != nil {
		return kernel.Code(err), nil
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}
