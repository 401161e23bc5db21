package server

import (
	"cmp"
	"context"

	"github.com/cordon/cordon/internal/sandbox"
)

// A Handle stands for whichever plugin has a name, now or later. It is a [sandbox.Target].
type Handle struct {
	server *Server
	name   string
}

// Handle returns the handle for a name.
func (s *Server) Handle(name string) Handle { return Handle{s, name} }

// Name returns the name.
func (h *Handle) Name() string { return h.name }

// Status describes the plugin, and reports whether it is installed.
func (h *Handle) Status() (Status, bool) { return h.server.statusOf(h.name) }

// Plugin returns the installed version's, or nil.
func (h *Handle) Plugin() *sandbox.Plugin {
	t, err := h.server.find(h.name)
	if err != nil {
		return nil
	}
	return t.latest().plugin
}

// Begin implements [sandbox.Target].
func (h *Handle) Begin(ctx context.Context, name sandbox.Name, opts sandbox.Options) (*sandbox.Call, error) {
	s := h.server
	if err := s.gate.enter(ctx); err != nil {
		return nil, err
	}
	t, err := s.find(h.name)
	if err != nil {
		s.gate.leave()
		return nil, err
	}
	info := CallInfo{Plugin: h.name, Export: name.Export}
	if name.Unchecked && len(s.observers) > 0 && !t.latest().plugin.HasExport(name.Export) {
		info.Export = ""
	}
	j, err := t.begin(ctx, info, opts, arrival{})
	if err != nil {
		return nil, err
	}
	return &j.call, nil
}

// Link implements [sandbox.Target]. No later version may then break the client.
func (h *Handle) Link(key sandbox.Key, p *sandbox.Plugin) (sandbox.Entry, error) {
	t, err := h.server.find(h.name)
	switch {
	case err != nil && p == nil:
		return sandbox.Entry{}, err
	case err != nil:
		return p.Lookup(key) // it was uninstalled while the call waited
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	p = cmp.Or(p, t.current.plugin)
	entry, err := p.Lookup(key)
	if err == nil && p == t.current.plugin {
		t.clients[key] = true
	}
	return entry, err
}
