// Package backends lets a test hold a promise on each back end.
package backends

import (
	"sync"

	"github.com/cordon/cordon/internal/engine"
)

// All returns the back ends that this process can run. The first is wazero, which is the oracle.
var All = sync.OnceValue(func() []engine.Backend {
	if engine.Native.Check() != nil {
		return []engine.Backend{engine.Wazero}
	}
	return []engine.Backend{engine.Wazero, engine.Native}
})
