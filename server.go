package cordon

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/diag"
)

const defaultMemoryCeiling = 4 << 30

// A Server runs many plugins side by side. It replaces them while they are being
// called, delivers events to them, and keeps each from harming the others.
//
//	server, err := cordon.NewServer(host, policy)
//	defer server.Shutdown(ctx)
//	err = server.Install(ctx, "scores", packageBytes)
//	scorer, err := weather.NewScorerClient(server.Plugin("scores"))
//
// It has no goroutines of its own while nothing is being called.
type Server struct {
	host      *Host
	defaults  installConfig
	observers []Observer
	topics    map[string]*topic // by id
	byType    map[reflect.Type]*topic

	ceiling  int64
	memory   atomic.Int64
	versions atomic.Uint64 // gives each its id

	followed claimTable

	gate gate
	// closing ends when Shutdown begins, and aborted when its deadline passes.
	closing, aborted context.Context
	close, abort     context.CancelFunc
	shutdown         sync.Once
	done             chan struct{}

	// Lock mu before any tenant's mutex.
	mu        sync.RWMutex
	installed map[string]*tenant
	live      map[*tenant]bool     // those, and the uninstalled that are still draining
	changes   map[string][]*change // by name; the first is under way, and the rest wait
}

// A ServerOption configures [NewServer].
type ServerOption struct{ apply func(*serverConfig) }

type serverConfig struct {
	defaults  []InstallOption
	observers []Observer
	topics    []Topic
	ceiling   int64
}

// WithInstallDefaults gives options to every plugin. Those of [Server.Install] come after them.
func WithInstallDefaults(opts ...InstallOption) ServerOption {
	return ServerOption{func(c *serverConfig) { c.defaults = append(c.defaults, opts...) }}
}

// WithTopics declares the events that the host publishes. A plugin that handles
// any other cannot be installed. Each plugin's policy must still grant them.
func WithTopics(topics ...Topic) ServerOption {
	return ServerOption{func(c *serverConfig) { c.topics = append(c.topics, topics...) }}
}

// WithMemoryCeiling bounds the memory of all instances together. An instance
// that would start or grow past it fails with [ErrServerMemory], and the others
// carry on. Compiled code does not count. The default is 4 GiB.
func WithMemoryCeiling(bytes int64) ServerOption {
	return ServerOption{func(c *serverConfig) { c.ceiling = bytes }}
}

// WithObserver adds an observer.
func WithObserver(o Observer) ServerOption {
	return ServerOption{func(c *serverConfig) { c.observers = append(c.observers, o) }}
}

// NewServer returns a server whose plugins have a policy, unless they are
// installed with their own. Shut it down before closing the host.
func NewServer(host *Host, policy Policy, opts ...ServerOption) (*Server, error) {
	c := &serverConfig{ceiling: defaultMemoryCeiling}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(c)
		}
	}
	switch {
	case host == nil:
		return nil, diag.Errorf(ErrHostConfig, "the server's host is nil").Fix("make one with NewHost")
	case c.ceiling < 0:
		return nil, diag.Errorf(ErrHostConfig, "the memory ceiling is negative")
	}
	defaults, err := standardConfig(policy).with(c.defaults)
	if err != nil {
		return nil, err
	}
	s := &Server{
		host: host, defaults: defaults, observers: c.observers, ceiling: c.ceiling,
		gate: gate{empty: make(chan struct{})}, done: make(chan struct{}),
		installed: map[string]*tenant{}, live: map[*tenant]bool{}, changes: map[string][]*change{},
	}
	if err := s.declare(c.topics); err != nil {
		return nil, err
	}
	s.closing, s.close = context.WithCancel(context.Background())
	s.aborted, s.abort = context.WithCancel(context.Background())
	return s, nil
}

func (s *Server) find(name string) (*tenant, error) {
	s.mu.RLock()
	t := s.installed[name]
	s.mu.RUnlock()
	if t == nil {
		return nil, errNotInstalled(name)
	}
	return t, nil
}

func errNotInstalled(name string) *Error {
	return diag.Errorf(ErrServerUnknown, "no plugin named %q is installed", name)
}

// reserve counts more memory against the ceiling.
func (s *Server) reserve(bytes int64) *Error {
	for {
		used := s.memory.Load()
		if bytes > s.ceiling-used {
			return diag.Errorf(ErrServerMemory, "the server has no room for %s more within its ceiling of %s", bytesize.Format(bytes), bytesize.Format(s.ceiling)).
				Fix("lower the plugins' memory limits, or raise it with WithMemoryCeiling")
		}
		if s.memory.CompareAndSwap(used, used+bytes) {
			return nil
		}
	}
}

// Shutdown refuses new work with [ErrCallClosed], lets the calls and events that
// are running or queued finish, and then uninstalls every plugin. The host stays open.
//
// If ctx ends first, Shutdown interrupts what is left, skips the stop hooks that
// have not run, and returns [ErrCallCanceled] at once. It may be called again to
// wait until all is freed.
func (s *Server) Shutdown(ctx context.Context) error {
	s.shutdown.Do(func() {
		s.close() // first, so that whoever the gate refuses can see why
		s.gate.close()
		go s.drain()
	})
	if await(ctx, s.done) {
		return nil
	}
	s.abort()
	for _, t := range s.tenants() {
		t.interrupt()
	}
	return errCanceled(ctx)
}

func (s *Server) drain() {
	<-s.gate.empty
	tenants := s.tenants()
	for _, t := range tenants {
		if s.aborted.Err() != nil {
			t.interrupt()
		}
		s.mu.Lock()
		s.remove(t)
		s.mu.Unlock()
	}
	for _, t := range tenants {
		<-t.gone
	}
	close(s.done)
}

func (s *Server) tenants() []*tenant {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Keys(s.live))
}

// await reports whether done closes, waiting no longer than ctx lasts.
func await(ctx context.Context, done <-chan struct{}) bool {
	select {
	case <-done:
	case <-ctx.Done():
	}
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// A gate counts the work that a shutdown must wait for.
type gate struct {
	state atomic.Int64  // the count, and gateClosed
	empty chan struct{} // closes when the gate is closed and the count is zero
}

const gateClosed = 1 << 62

// enter admits work, which must leave. A closed gate still admits that of a
// binding, since a call that is being drained may depend on it.
func (g *gate) enter(ctx context.Context) error {
	for {
		n := g.state.Load()
		if n == gateClosed || n > gateClosed && HostCallFrom(ctx) == nil {
			return errClosed("server")
		}
		if g.state.CompareAndSwap(n, n+1) {
			return nil
		}
	}
}

// share admits more work on behalf of some that has not left yet.
func (g *gate) share() { g.state.Add(1) }

func (g *gate) leave() {
	if g.state.Add(-1) == gateClosed {
		close(g.empty)
	}
}

func (g *gate) close() {
	if g.state.Or(gateClosed) == 0 {
		close(g.empty)
	}
}
