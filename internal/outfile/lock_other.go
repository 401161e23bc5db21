//go:build !(darwin || dragonfly || freebsd || linux || netbsd || openbsd)

package outfile

import "context"

// Lock does nothing where there is no flock.
func Lock(context.Context, string, func()) (unlock func(), _ error) { return func() {}, nil }
