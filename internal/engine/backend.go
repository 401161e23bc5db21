package engine

import (
	"errors"
	"sync"

	"github.com/cordon/cordon/internal/backend"
	"github.com/cordon/cordon/internal/backend/native"
	"github.com/cordon/cordon/internal/backend/wazero"
	"github.com/cordon/cordon/internal/diag"
)

// A Backend names one. The zero Backend is the best that this process can run.
type Backend string

// The back ends.
const (
	Native Backend = "native"
	Wazero Backend = "wazero"
)

var best = sync.OnceValue(func() Backend {
	if native.Suits() {
		return Native
	}
	return Wazero
})

// Resolve returns the back end that b stands for.
func (b Backend) Resolve() Backend {
	if b == "" {
		return best()
	}
	return b
}

// Check says why this process cannot run the back end, or returns nil.
func (b Backend) Check() *diag.Error {
	if b != "" && b != Native && b != Wazero {
		return diag.Errorf(diag.HostConfig, "there is no back end %q", string(b)).Fix("choose %s or %s", Native, Wazero)
	}
	return b.implementation().Check()
}

func (b Backend) implementation() backend.Backend {
	if b.Resolve() == Native {
		return native.Backend{}
	}
	return wazero.Backend{}
}

// backendError keeps an error that has a code, which is the system's refusal of something.
func backendError(doing string, err error) *diag.Error {
	if e, ok := errors.AsType[*diag.Error](err); ok {
		return e
	}
	return internalError(doing, err)
}
