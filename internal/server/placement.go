package server

import (
	"context"
	"maps"
	"slices"

	"github.com/cordon/cordon/internal/diag"
)

// A Placement says how a plugin stands to the others. It can change while the plugin keeps its state.
// Its slices and its map are shared, and never changed.
type Placement struct {
	// Scopes is in order. It is nil for a plugin that was never given any, and AllScopes overrides it.
	Scopes    []string
	AllScopes bool
	Rank      int
	Ranked    bool // whether the host chose that
	Required  bool
	// Provides has the services that it may provide, and to which scopes: to its own, if it lists none.
	Provides map[string][]string
}

// everywhere stands in an index where a scope's name is expected.
const everywhere = ""

// CheckScope refuses what cannot name a scope.
func CheckScope(name string) error {
	if isName(name) {
		return nil
	}
	return diag.Errorf(diag.CallArgument, "%.60q is not a scope's name", name).Fix("use 1 to %d bytes of printable text", maxName)
}

// scopeSet returns names in order, once each. It is never nil.
func scopeSet(names []string) ([]string, error) {
	for _, name := range names {
		if err := CheckScope(name); err != nil {
			return nil, err
		}
	}
	set := append([]string{}, names...)
	slices.Sort(set)
	return slices.Compact(set), nil
}

// WithScopes puts a plugin in just these scopes.
func WithScopes(names []string) Option {
	set, err := scopeSet(names)
	return func(c *Config) error {
		c.Scopes, c.AllScopes = set, false
		return err
	}
}

// WithProvides lets a plugin provide a service.
func WithProvides(service string, scopes []string) Option {
	set, err := scopeSet(scopes)
	return func(c *Config) error {
		provides := map[string][]string{}
		maps.Copy(provides, c.Provides)
		provides[service], c.Provides = set, provides
		return err
	}
}

// confined reports whether the host has kept the plugin to some scopes, or to none.
func (p *Placement) confined() bool { return p.Scopes != nil && !p.AllScopes }

// hears reports whether the plugin is in a scope. All hear what is published everywhere.
func (p *Placement) hears(scope string) bool {
	_, found := slices.BinarySearch(p.Scopes, scope)
	return found || p.AllScopes || scope == everywhere
}

// keys returns the scopes under which an index has the plugin.
func (p *Placement) keys() []string {
	if p.AllScopes {
		return []string{everywhere}
	}
	return p.Scopes
}

// reach returns the scopes to which the plugin provides a service.
func (p *Placement) reach(service string) []string {
	switch scopes := p.Provides[service]; {
	case len(scopes) > 0:
		return scopes
	case p.confined():
		return p.Scopes
	}
	return []string{everywhere}
}

// serves is reach for a service that the plugin may not be allowed to provide.
func (p *Placement) serves(service string) []string {
	if _, allowed := p.Provides[service]; !allowed {
		return nil
	}
	return p.reach(service)
}

// keepScopes leaves the scopes that another placement is not in.
func (p *Placement) keepScopes(other *Placement) {
	switch {
	case other.AllScopes:
	case p.AllScopes:
		p.Scopes, p.AllScopes = other.Scopes, false
	default:
		p.Scopes = slices.DeleteFunc(slices.Clone(p.Scopes), func(scope string) bool { return !other.hears(scope) })
	}
}

// narrowed returns the placement without the scopes, the rank and the users that another lacks, and whether there were any.
func (p *Placement) narrowed(other *Placement) (q Placement, less bool) {
	q = *p
	q.keepScopes(other)
	q.Rank, q.Provides = min(p.Rank, other.Rank), map[string][]string{}
	less = q.AllScopes != p.AllScopes || len(q.Scopes) < len(p.Scopes) || q.Rank < p.Rank
	for service := range p.Provides {
		had, may := p.serves(service), other.serves(service)
		kept := slices.DeleteFunc(slices.Clone(had), func(scope string) bool { return !within([]string{scope}, may) })
		if slices.Contains(had, everywhere) {
			kept = may
		}
		if len(kept) > 0 {
			q.Provides[service] = kept
		}
		less = less || !slices.Equal(kept, had)
	}
	return q, less
}

// Rearrange changes the placement of a plugin, which keeps its instances. The options must change nothing else.
func (s *Server) Rearrange(ctx context.Context, name string, opts ...Option) error {
	return s.rearrange(ctx, name, s.checkWiring, opts...)
}

func (s *Server) rearrange(ctx context.Context, name string, check func(*member) error, opts ...Option) error {
	c, err := s.beginChange(ctx, name, false)
	if err != nil {
		return err
	}
	defer c.end()
	v := c.old
	if v == nil {
		return errNotInstalled(name)
	}
	config, err := s.configure(v, opts)
	if err != nil {
		return err
	}
	old := v.member.Load()
	next := &member{old.name, old.tenant, config.Placement, old.ties, old.handlers}
	s.mu.Lock()
	if c.ctx.Err() != nil {
		err = c.explain(diag.Canceled(c.ctx))
	} else if err = check(next); err == nil {
		v.member.Store(next)
		s.reindex(old, next)
	}
	s.mu.Unlock()
	if err == nil {
		c.announce(Rearranged, v.tenant, nil)
	}
	return err
}
