package cordon

import (
	"context"
	"encoding/json"
	"sync/atomic"

	"github.com/cordon/cordon/internal/ir"
)

// A Handle stands for whichever plugin has a name on a server, now or later. It
// is a [Target], so generated clients take it as they take an [Instance]. While
// no plugin has the name, calls fail with [ErrServerUnknown].
type Handle struct {
	server *Server
	name   string
}

// Plugin returns the handle for a name.
func (s *Server) Plugin(name string) *Handle { return &Handle{s, name} }

// Extension is [Instance.Extension].
func (h *Handle) Extension(name string) Target { return extension{h, name} }

// Status describes the plugin, and reports whether it is installed.
func (h *Handle) Status() (PluginStatus, bool) {
	t, err := h.server.find(h.name)
	if err != nil {
		return PluginStatus{}, false
	}
	return t.status(), true
}

// Manifest returns that of the installed version, and reports whether there is one.
func (h *Handle) Manifest() (Manifest, bool) {
	t, err := h.server.find(h.name)
	if err != nil {
		return Manifest{}, false
	}
	return t.latest().plugin.Manifest(), true
}

// Call is [Instance.Call].
func (h *Handle) Call(ctx context.Context, name string, args ...any) (results []any, err error) {
	args, opts := splitOptions(args)
	err = h.serve(ctx, name, true, opts, func(ctx context.Context, j *job) (err error) {
		results, err = j.version.plugin.callDynamic(ctx, j, name, args, opts)
		return err
	})
	return results, err
}

// CallJSON is [Instance.CallJSON].
func (h *Handle) CallJSON(ctx context.Context, name string, args []json.RawMessage, opts ...CallOption) (results []json.RawMessage, err error) {
	err = h.serve(ctx, name, true, opts, func(ctx context.Context, j *job) (err error) {
		results, err = j.version.plugin.callJSON(ctx, j, name, args, opts)
		return err
	})
	return results, err
}

// serve makes a call. If the export's name is unchecked, it may be anything that an end user typed.
func (h *Handle) serve(ctx context.Context, export string, unchecked bool, opts []CallOption, do func(context.Context, *job) error) error {
	if err := new(settings).apply(opts); err != nil {
		return err
	}
	s := h.server
	if err := s.gate.enter(ctx); err != nil {
		return err
	}
	defer s.gate.leave()
	t, err := s.find(h.name)
	if err != nil {
		return err
	}
	if unchecked && len(s.observers) > 0 {
		if _, err := t.latest().plugin.code.findExport("", export); err != nil {
			export = ""
		}
	}
	return t.serve(ctx, CallInfo{Plugin: h.name, Export: export}, do)
}

// A route leads a [Func] to an export of whichever version is serving.
type route struct {
	handle *Handle
	key    routeKey
	name   string
	// last holds no version, so that a client keeps no old code alive.
	last atomic.Pointer[resolution]
}

type resolution struct {
	version uint64
	export  int
	plan    *plan
}

func (h *Handle) resolve(key routeKey) (callee, error) {
	t, err := h.server.find(h.name)
	if err != nil {
		return callee{}, err
	}
	r := &route{handle: h, key: key, name: (&ir.Export{Extension: key.extension, Name: key.name}).FullName()}
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, _, err := t.current.plugin.code.lookup(key); err != nil {
		return callee{}, err
	}
	t.routes[key] = true
	return callee{route: r}, nil
}

func (r *route) resolve(v *version) (*resolution, error) {
	if last := r.last.Load(); last != nil && last.version == v.id {
		return last, nil
	}
	export, plan, err := v.plugin.code.lookup(r.key)
	if err != nil {
		return nil, err
	}
	// The plugin may have been uninstalled and installed anew since the client was made.
	t := v.tenant
	t.mu.Lock()
	if v == t.current {
		t.routes[r.key] = true
	}
	t.mu.Unlock()
	found := &resolution{v.id, export, plan}
	r.last.Store(found)
	return found, nil
}

func callRoute[In, Out any](ctx context.Context, r *route, args In, opts []CallOption) (results Out, err error) {
	err = r.handle.serve(ctx, r.name, false, opts, func(ctx context.Context, j *job) error {
		found, err := r.resolve(j.version)
		if err == nil {
			results, err = callTyped[In, Out](ctx, j, found.export, found.plan, args, opts)
		}
		return err
	})
	return results, err
}

func callTyped[In, Out any](ctx context.Context, j *job, export int, plan *plan, args In, opts []CallOption) (results Out, err error) {
	s := settings{budget: j.version.plugin.budget()}
	if err := s.apply(opts); err != nil {
		return results, err
	}
	if s.results != nil {
		return results, errResultsOption()
	}
	c := newTypedCall[In, Out](j.version.plugin, plan)
	c.args = args
	if err = j.call(ctx, export, &c.exchange, s); err == nil {
		results = c.results
	}
	return results, err
}
