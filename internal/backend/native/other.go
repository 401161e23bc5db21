//go:build !linux || !amd64

package native

import (
	"runtime"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/backend"
	"github.com/cordon/cordon/internal/diag"
)

// Suits reports whether this process should use the back end unless it is told otherwise.
func Suits() bool { return false }

// Check implements [backend.Backend].
func (Backend) Check() *diag.Error {
	return diag.Errorf(diag.HostConfig, "the native back end does not run on %s/%s", runtime.GOOS, runtime.GOARCH).Fix("leave the choice of back end to the host")
}

// Compile implements [backend.Backend].
func (b Backend) Compile(*abi.Module, string) (backend.Code, error) { return nil, b.Check() }
