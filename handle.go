package cordon

import (
	"context"
	"encoding/json"

	"github.com/cordon/cordon/internal/sandbox"
	"github.com/cordon/cordon/internal/server"
)

// A Handle stands for whichever plugin has a name on a server, now or later. It
// is a [Target], so generated clients take it as they take an [Instance]. While
// no plugin has the name, calls fail with [ErrServerUnknown].
type Handle server.Handle

func (h *Handle) inner() *server.Handle { return (*server.Handle)(h) }

func (h *Handle) target() (sandbox.Target, string) { return h.inner(), "" }

// Plugin returns the handle for a name.
func (s *Server) Plugin(name string) *Handle { return new(Handle(s.inner.Handle(name))) }

// Extension is [Instance.Extension].
func (h *Handle) Extension(name string) Target { return extension{h.inner(), name} }

// Status describes the plugin, and reports whether it is installed.
func (h *Handle) Status() (PluginStatus, bool) {
	status, installed := h.inner().Status()
	return publishStatus(status), installed
}

// Manifest returns that of the installed version, and reports whether there is one.
func (h *Handle) Manifest() (Manifest, bool) {
	p := h.inner().Plugin()
	if p == nil {
		return Manifest{}, false
	}
	return publishManifest(p.Manifest()), true
}

// Call is [Instance.Call].
func (h *Handle) Call(ctx context.Context, name string, args ...any) (results []any, err error) {
	return callDynamic(ctx, h.inner(), name, args)
}

// CallJSON is [Instance.CallJSON].
func (h *Handle) CallJSON(ctx context.Context, name string, args []json.RawMessage, opts ...CallOption) (results []json.RawMessage, err error) {
	return callJSON(ctx, h.inner(), name, args, opts)
}
