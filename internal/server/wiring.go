package server

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/sandbox"
)

// A service has at most one provider in a scope, so which plugin answers never depends on the order
// of installation. Each user needs exactly one among its scopes, and no plugin may depend on itself.

// A wiring is the server's members, as they would be with one more in the place of that of its name.
// Whoever uses it holds the server's mutex.
type wiring struct {
	*Server
	candidate *member // may be nil
}

// providerIn returns the provider that an index would have under a scope, or nil.
func (w wiring) providerIn(service, scope string) *member {
	c, m := w.candidate, w.providers[service][scope]
	if c == nil {
		return m
	}
	if _, reaches := slices.BinarySearch(c.reach(service), scope); reaches && slices.Contains(c.ties.Offers, service) {
		return c
	}
	if m != nil && m.name == c.name {
		return nil
	}
	return m
}

// resolve returns the provider of a service for a user.
func (w wiring) resolve(user *member, service string) (*member, *diag.Error) {
	found := w.providerIn(service, everywhere)
	for i := 0; i < len(user.Scopes) && !user.AllScopes; i++ {
		if m := w.providerIn(service, user.Scopes[i]); m != nil && found != nil && m != found {
			return nil, diag.Errorf(diag.ServerProvider, "plugin %s uses %s, which both %s and %s provide to its scopes", user.name, service, found.name, m.name).
				Fix("install it once for each, under different names")
		} else if m != nil {
			found = m
		}
	}
	if found != nil {
		return found, nil
	}
	if len(w.providers[service]) > 0 {
		return nil, diag.Errorf(diag.ServerProvider, "plugin %s uses %s, which no plugin provides to its scopes", user.name, service).
			Fix("give it a scope that has a provider, or name one of its scopes in WithProvides")
	}
	return nil, diag.Errorf(diag.ServerProvider, "plugin %s uses %s, which no plugin provides", user.name, service).Fix("install a provider first")
}

// serves says why a user's calls of a service would fail, or returns nil.
func (w wiring) serves(user *member, service string) *diag.Error {
	provider, err := w.resolve(user, service)
	if err != nil {
		return err
	}
	if err := provider.ties.Serves(user.ties, service); err != nil {
		return diag.Errorf(diag.ServerProvider, "plugin %s uses %s, and its provider %s does not suit it: %v", user.name, service, provider.name, err).
			Fix("build the provider against a contract that is as new as the user's")
	}
	return nil
}

// A miswiring is the cause of the errors of checkWiring. It has what is needed to check again.
type miswiring struct{ *member }

func (m miswiring) Error() string { return "plugin " + m.name + " does not fit among the others" }

// checkWiring gives the reasons that a member cannot take the place of its name. The caller holds s.mu.
func (s *Server) checkWiring(m *member) error {
	w := wiring{s, m}
	errs := w.checkOffers()
	if len(errs) == 0 {
		for _, service := range m.ties.Uses {
			if err := w.serves(m, service); err != nil {
				errs = append(errs, err)
			}
		}
		errs = append(errs, w.checkUsers()...)
		if path := w.cycle(m, map[*member]bool{}); path != nil {
			errs = append(errs, diag.Errorf(diag.ServerProvider, "plugin %s would depend on itself: %s uses %s", m.name, m.name, strings.Join(path, ", which uses ")).
				Fix("let one of them hear an event instead"))
		}
	}
	for _, err := range errs {
		err.Cause = miswiring{m}
	}
	return errs[:min(len(errs), sandbox.MaxRefusals)].Err()
}

// checkOffers refuses what the candidate may not provide, or another plugin does already.
func (w wiring) checkOffers() (errs diag.List) {
	m := w.candidate
	for _, service := range m.ties.Offers {
		if _, allowed := m.Provides[service]; !allowed {
			errs = append(errs, diag.Errorf(diag.PolicyDenied, "plugin %s provides %s, which the host has not allowed it", m.name, service).
				Fix("add WithProvides(%q), or name it under \"provides\" in the plugin's terms", service))
			continue
		}
		scopes := m.reach(service)
		if slices.Contains(scopes, everywhere) {
			scopes = slices.Sorted(maps.Keys(w.providers[service]))
		} else if len(scopes) > 0 {
			scopes = append([]string{everywhere}, scopes...)
		}
		for _, scope := range scopes {
			if other := w.providers[service][scope]; other != nil && other.name != m.name {
				errs = append(errs, diag.Errorf(diag.ServerProvider, "plugin %s would provide %s where %s does", m.name, service, other.name).
					Fix("uninstall that one first, or give each scopes of its own"))
				break
			}
		}
	}
	return errs
}

// checkUsers refuses a candidate that would take from another plugin a service which it now has.
func (w wiring) checkUsers() (errs diag.List) {
	m := w.candidate
	services := m.ties.Offers
	if old := w.members[m.name]; old != nil {
		services = slices.Concat(services, old.ties.Offers)
	}
	if len(services) == 0 {
		return nil
	}
	for _, user := range w.members {
		for _, service := range user.ties.Uses {
			if user.name == m.name || !slices.Contains(services, service) || (wiring{Server: w.Server}).serves(user, service) != nil {
				continue
			}
			if err := w.serves(user, service); err != nil {
				errs = append(errs, diag.Errorf(diag.ServerProvider, "this change to %s would break a user: %s", m.name, err.Message).
					Fix("change or uninstall %s first", user.name))
			}
		}
	}
	slices.SortFunc(errs, func(a, b *diag.Error) int { return strings.Compare(a.Message, b.Message) })
	return errs
}

// cycle returns the names of the providers that lead from a member to the candidate, or nil.
func (w wiring) cycle(from *member, seen map[*member]bool) []string {
	seen[from] = true
	for _, service := range from.ties.Uses {
		switch provider, _ := w.resolve(from, service); {
		case provider == w.candidate:
			return []string{provider.name}
		case provider != nil && !seen[provider]:
			if path := w.cycle(provider, seen); path != nil {
				return append([]string{provider.name}, path...)
			}
		}
	}
	return nil
}

// tryWiring is checkWiring for a caller that holds no mutex.
func (s *Server) tryWiring(m *member) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.checkWiring(m)
}

// A Provider is the plugin that would serve a service. Its name is empty if there is not exactly one.
type Provider struct{ Service, Plugin string }

// Review says which plugins would serve a package if it were installed with some options, and what would stand in its way.
func (s *Server) Review(ctx context.Context, name string, pkg []byte, opts []Option) (providers []Provider, conflict, err error) {
	var old *version
	if t, err := s.find(name); err == nil {
		old = t.latest()
	}
	config, err := s.configure(old, opts)
	if err != nil {
		return nil, nil, err
	}
	ties, err := s.catalog.Ties(ctx, pkg)
	if ties == nil {
		return nil, nil, err
	}
	m := &member{name: name, Placement: config.Placement, ties: ties}
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, service := range ties.Uses {
		p := Provider{Service: service}
		if provider, err := (wiring{s, m}).resolve(m, service); err == nil {
			p.Plugin = provider.name
		}
		providers = append(providers, p)
	}
	if err == nil {
		err = s.checkWiring(m)
	}
	return providers, err, nil
}

// unneeded returns the tenants that none of the others uses, or all of them if there is no such. The caller holds s.mu.
func (s *Server) unneeded(tenants []*tenant) []*tenant {
	needed := map[*tenant]bool{}
	for _, t := range tenants {
		user := t.latest().member.Load()
		for _, service := range user.ties.Uses {
			if provider, err := (wiring{Server: s}).resolve(user, service); err == nil {
				needed[provider.tenant] = true
			}
		}
	}
	if rest := slices.DeleteFunc(slices.Clone(tenants), func(t *tenant) bool { return needed[t] }); len(rest) > 0 {
		return rest
	}
	return tenants
}
