package server

import (
	"context"
	"slices"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/sandbox"
)

// Connect implements [sandbox.Switchboard].
func (v *version) Connect(ctx context.Context, r sandbox.Request) (_ *sandbox.Call, provider string, _ error) {
	s, user := v.tenant.server, v.member.Load()
	s.mu.RLock()
	m, refusal := wiring{Server: s}.resolve(user, r.Service)
	s.mu.RUnlock()
	if refusal != nil {
		return nil, "", refusal
	}
	t := m.tenant
	info := CallInfo{Plugin: m.name, Caller: user.name}
	if len(s.observers) > 0 {
		info.Export = t.latest().plugin.ProviderOf(r.Binding)
	}
	from := fromPlugin
	if r.Async {
		from = fromGoroutine
	}
	// A shutdown waits for the user anyway, whose stop hook may need its providers.
	s.gate.share()
	j, err := t.begin(ctx, info, sandbox.Options{}, arrival{origin: from})
	if diag.CodeOf(err) == diag.ServerUnknown {
		err = diag.Errorf(diag.ServerProvider, "the provider of %s was uninstalled", r.Service)
	}
	if err != nil {
		return nil, m.name, err
	}
	if now := j.version.member.Load(); now != m && !now.reaches(user, r.Service) {
		defer j.call.End()
		return nil, m.name, j.call.Refuse(diag.Errorf(diag.ServerProvider, "plugin %s no longer provides %s to %s", m.name, r.Service, user.name))
	}
	return &j.call, m.name, nil
}

// reaches reports whether a member may provide a service to a user.
func (m *member) reaches(user *member, service string) bool {
	return slices.ContainsFunc(m.serves(service), func(scope string) bool {
		return scope == everywhere || !user.AllScopes && user.hears(scope)
	})
}
