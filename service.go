package cordon

import (
	"github.com/cordon/cordon/internal/sandbox"
	"github.com/cordon/cordon/internal/server"
)

// A Service describes bindings that one plugin may provide to others, which call them as they call
// the host's. "cordon gen" writes one for each interface that is marked //cordon:service provided.
type Service struct {
	// ID is a dotted name, such as "economy.Bank".
	ID string
	// Each binding needs a capability, and must end in an error. Its Func gives its types, and is never called.
	Bindings []Binding
}

// WithServices declares the services that plugins may provide. The host must not have their bindings
// itself. A provider needs [WithProvides], and a user the grants of the bindings that it calls.
func WithServices(services ...Service) ServerOption {
	return ServerOption{func(o *server.Options) {
		for _, s := range services {
			o.Services = append(o.Services, sandbox.Service{ID: s.ID, Bindings: convertAll(s.Bindings, Binding.inner)})
		}
	}}
}

// WithProvides lets a plugin provide the [Service] with an id, to the plugins in some scopes.
// If it names none, they are the provider's own; and one that was never given scopes, or has all,
// provides to every plugin. No two plugins may provide one service to one scope.
func WithProvides(service string, scopes ...string) InstallOption {
	return InstallOption{server.WithProvides(service, scopes)}
}
