package cordon

import (
	"context"
	"slices"

	"github.com/cordon/cordon/internal/server"
)

// WithScopes puts a plugin in scopes, such as a tenant or a room, and in no others. A name
// is 1 to 256 bytes of printable text. By default a plugin is in none.
func WithScopes(names ...string) InstallOption { return InstallOption{server.WithScopes(names)} }

// WithAllScopes puts a plugin in every scope, so that it hears the events of all.
func WithAllScopes() InstallOption {
	return InstallOption{func(c *server.Config) error {
		c.Scopes, c.AllScopes = nil, true
		return nil
	}}
}

// SetScopes is [WithScopes] for a plugin that is installed, which keeps its state. An event that
// has not reached it yet does so only if it is still in that event's scope. If the change would
// leave this plugin or another without its provider, it is [ErrServerProvider] and nothing changes.
func (s *Server) SetScopes(ctx context.Context, name string, scopes ...string) error {
	return publish(s.inner.Rearrange(ctx, name, server.WithScopes(scopes)))
}

// InScope keeps the event of [Publish], [Ask] or [Chain] to the plugins that are in a scope.
// Without it, an event goes to every subscriber.
func InScope(name string) CallOption { return CallOption{scope: &name} }

// eventOptions is typedOptions for an event.
func eventOptions(opts []CallOption) (o server.EventOptions, err error) {
	inScope := func(opt CallOption) bool { return opt.scope != nil }
	if i := slices.IndexFunc(opts, inScope); i >= 0 {
		rest := slices.DeleteFunc(slices.Clone(opts), inScope)
		if len(rest) < len(opts)-1 {
			return o, errorf(ErrCallArgument, "an event has several scopes").Fix("publish it to each in turn")
		}
		o.Scope, opts = *opts[i].scope, rest
		if err := server.CheckScope(o.Scope); err != nil {
			return o, publish(err)
		}
	}
	o.Options, err = typedOptions(opts)
	return o, err
}
