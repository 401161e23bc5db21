package cordon

import (
	"context"

	"github.com/cordon/cordon/internal/server"
)

// A Review says what a package would ask of a server.
type Review struct {
	// Manifest is all that the package offers and needs.
	Manifest Manifest
	// Replaces reports whether a plugin of that name is installed.
	Replaces bool

	// The rest is what it needs that the installed version does not, or all that
	// it needs if there is none. A binding, a subscription or a schedule counts if it differs at all.
	Capabilities  []string
	Effects       Effects
	Bindings      []Requirement
	Subscriptions []Subscription
	Schedules     []Schedule
	// Provides has the services that it would provide and the installed version does not.
	Provides []string

	// Providers has each [Service] that it uses, in order.
	Providers []Provider
	// Conflict is why [Server.Install] would refuse it among the present plugins: a provider that is
	// missing or does not suit, a service that it may not provide, or a user that it would break. It is usually nil.
	Conflict error
}

// A Provider is the plugin that would serve a [Service]. Plugin is empty if there is none, or several.
type Provider struct{ Service, Plugin string }

// Review verifies a package, and compares it with the plugin of a name. It runs
// none of the package's code, and does not consult a policy.
func (s *Server) Review(ctx context.Context, name string, pkg []byte) (Review, error) {
	return s.ReviewWith(ctx, name, pkg)
}

// ReviewWith is [Server.Review] for an installation with options, whose scopes decide its providers.
func (s *Server) ReviewWith(ctx context.Context, name string, pkg []byte, opts ...InstallOption) (Review, error) {
	m, err := s.host.Inspect(ctx, pkg)
	if err != nil {
		return Review{}, err
	}
	providers, conflict, err := s.inner.Review(ctx, name, pkg, installOptions(opts))
	if err != nil {
		return Review{}, publish(err)
	}
	old, replaces := s.Plugin(name).Manifest()
	return Review{
		Manifest: m, Replaces: replaces,
		Capabilities:  without(m.Capabilities, old.Capabilities),
		Effects:       m.Effects &^ old.Effects,
		Bindings:      without(m.Bindings, old.Bindings),
		Subscriptions: without(m.Subscriptions, old.Subscriptions),
		Schedules:     without(m.Schedules, old.Schedules),
		Provides:      without(m.Provides, old.Provides),
		Providers:     convertAll(providers, func(p server.Provider) Provider { return Provider(p) }),
		Conflict:      publish(conflict),
	}, nil
}

func without[T comparable](all, some []T) (rest []T) {
	known := map[T]bool{}
	for _, v := range some {
		known[v] = true
	}
	for _, v := range all {
		if !known[v] {
			rest = append(rest, v)
		}
	}
	return rest
}
