package cordon

import (
	"context"
	"time"

	"github.com/cordon/cordon/internal/server"
)

// A Server runs many plugins side by side. It replaces them while they are being
// called, delivers events to them, and keeps each from harming the others.
//
//	server, err := cordon.NewServer(host, policy)
//	defer server.Shutdown(ctx)
//	err = server.Install(ctx, "scores", packageBytes)
//	scorer, err := weather.NewScorerClient(server.Plugin("scores"))
//
// It has no goroutines of its own while no plugin has anything to do.
type Server struct {
	host  *Host
	inner *server.Server
}

// A ServerOption configures [NewServer].
type ServerOption struct{ apply func(*server.Options) }

// WithInstallDefaults gives options to every plugin. Those of [Server.Install] come after them.
func WithInstallDefaults(opts ...InstallOption) ServerOption {
	return ServerOption{func(c *server.Options) { c.Defaults = append(c.Defaults, installOptions(opts)...) }}
}

// WithTopics declares the events that the host publishes. A plugin that handles
// any other cannot be installed. Each plugin's policy must still grant them.
func WithTopics(topics ...Topic) ServerOption {
	return ServerOption{func(c *server.Options) {
		c.Topics = append(c.Topics, convertAll(topics, func(t Topic) server.Topic { return server.Topic(t) })...)
	}}
}

// WithMemoryCeiling bounds the memory of all instances together. When one would
// start or grow past it, the others first give back what they can. If that is too
// little, an instance fails with [ErrServerMemory]: that one, unless its plugin is
// within an equal share of the ceiling, and another is over its own. Compiled code does not count. The default is 4 GiB.
func WithMemoryCeiling(bytes int64) ServerOption {
	return ServerOption{func(c *server.Options) { c.Ceiling = bytes }}
}

// WithObserver adds an observer.
func WithObserver(o Observer) ServerOption {
	return ServerOption{func(c *server.Options) { c.Observers = append(c.Observers, o.inner()) }}
}

// NewServer returns a server whose plugins have a policy, unless they are
// installed with their own. Shut it down before closing the host.
func NewServer(host *Host, policy Policy, opts ...ServerOption) (*Server, error) {
	if host == nil {
		return nil, errorf(ErrHostConfig, "the server's host is nil").Fix("make one with NewHost")
	}
	o := server.Options{Policy: policy.inner(), Ceiling: 4 << 30}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&o)
		}
	}
	s, err := server.New(host.inner, o)
	if err != nil {
		return nil, publish(err)
	}
	return &Server{host, s}, nil
}

// Install loads a package, starts an instance of it and makes it the plugin of
// that name. If any step fails, the name keeps what it had.
//
// If the name is taken, the package replaces that plugin. No memory carries over,
// and the new version must suit every typed client of the old. Versions of a
// plugin with a single instance never overlap: calls wait while the old one
// finishes and stops, and the new one starts. If that fails, the old one starts
// again with its state. Otherwise running calls finish on the old version, while
// all others run on the new. A single instance likewise starts only once an
// uninstalled plugin of its name has stopped, unless that plugin's binding installs it.
//
// Called from a binding of the single instance that it replaces, Install returns
// once the package has loaded. A later failure is then a [NoticeRejected].
func (s *Server) Install(ctx context.Context, name string, pkg []byte, opts ...InstallOption) error {
	return publish(s.inner.Install(ctx, name, pkg, installOptions(opts)))
}

// Configure replaces a plugin's settings with a JSON object. What that leaves out
// has its default. It is first tried on a scratch instance, and if it is
// [ErrSettingsInvalid] nothing changes. Every call that starts afterward sees
// all of it, and no call sees its settings change. State is kept.
func (s *Server) Configure(ctx context.Context, name string, settings []byte) error {
	return publish(s.inner.Configure(ctx, name, settings))
}

// Uninstall removes a plugin at once, and cancels any installation or
// configuration of it that is under way. It then waits while the calls that were
// running or queued finish, the stop hooks run, and all is freed. If ctx ends
// first, it interrupts them and returns [ErrCallCanceled].
//
// Called from one of the plugin's own bindings, it does not wait.
func (s *Server) Uninstall(ctx context.Context, name string) error {
	return publish(s.inner.Uninstall(ctx, name))
}

// List describes the installed plugins, in order of name.
func (s *Server) List() []PluginStatus { return convertAll(s.inner.List(), publishStatus) }

// Shutdown refuses new work with [ErrCallClosed], lets the calls and events that
// are running or queued finish, and then uninstalls every plugin. The host stays open.
//
// If ctx ends first, Shutdown interrupts what is left, skips the stop hooks that
// have not run, and returns [ErrCallCanceled] at once. It may be called again to
// wait until all is freed.
func (s *Server) Shutdown(ctx context.Context) error { return publish(s.inner.Shutdown(ctx)) }

// RetryAfter returns how long the reason for an [ErrServerThrottled] or an
// [ErrServerQuarantined] will last. It is zero for other errors.
func RetryAfter(err error) time.Duration {
	// Another error may have one among its causes, from a binding that called another plugin.
	if code := CodeOf(err); code != ErrServerThrottled && code != ErrServerQuarantined {
		return 0
	}
	return server.RetryAfter(err)
}
