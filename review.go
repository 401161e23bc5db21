package cordon

import "context"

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
}

// Review verifies a package, and compares it with the plugin of a name. It runs
// none of the package's code, and does not consult a policy.
func (s *Server) Review(ctx context.Context, name string, pkg []byte) (Review, error) {
	m, err := s.host.Inspect(ctx, pkg)
	if err != nil {
		return Review{}, err
	}
	old, replaces := s.Plugin(name).Manifest()
	return Review{
		Manifest: m, Replaces: replaces,
		Capabilities:  without(m.Capabilities, old.Capabilities),
		Effects:       m.Effects &^ old.Effects,
		Bindings:      without(m.Bindings, old.Bindings),
		Subscriptions: without(m.Subscriptions, old.Subscriptions),
		Schedules:     without(m.Schedules, old.Schedules),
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
