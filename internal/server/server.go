package server

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"reflect"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/policy"
	"github.com/cordon/cordon/internal/sandbox"
)

// A Server holds tenants by name.
type Server struct {
	host      *sandbox.Host
	defaults  Config
	observers []Observer
	scheduler Scheduler
	topics    map[string]*topic // by id
	byType    map[reflect.Type]*topic

	ceiling  int64
	memory   atomic.Int64
	squeezed squeezeClock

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
	live      map[string][]*tenant // those, the uninstalled that are still draining, and any that is being installed
	changes   map[string][]*change // by name; the first is under way, and the rest wait
}

// Options describe a server.
type Options struct {
	Policy    policy.Policy
	Defaults  []Option // for every plugin
	Observers []Observer
	Topics    []Topic
	Scheduler Scheduler // may be nil
	Ceiling   int64     // the bytes of all instances together
}

// New returns a server.
func New(host *sandbox.Host, o Options) (*Server, error) {
	if o.Ceiling < 0 {
		return nil, diag.Errorf(diag.HostConfig, "the memory ceiling is negative")
	}
	defaults, err := standardConfig(o.Policy).with(o.Defaults)
	if err != nil {
		return nil, err
	}
	s := &Server{
		host: host, defaults: defaults, observers: o.Observers, scheduler: o.Scheduler, ceiling: o.Ceiling,
		gate: gate{empty: make(chan struct{})}, done: make(chan struct{}),
		installed: map[string]*tenant{}, live: map[string][]*tenant{}, changes: map[string][]*change{},
	}
	if err := s.declare(o.Topics); err != nil {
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

func errNotInstalled(name string) *diag.Error {
	return diag.Errorf(diag.ServerUnknown, "no plugin named %q is installed", name)
}

// Shutdown refuses new work, lets the rest finish, and uninstalls every plugin.
// If ctx ends first, it interrupts what is left.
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
		if t.latest() != nil { // a first installation ends with its context
			t.interrupt()
		}
	}
	return diag.Canceled(ctx)
}

func (s *Server) drain() {
	s.stopPlans()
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
	return slices.Concat(slices.Collect(maps.Values(s.live))...)
}

// tenantsNamed returns the live tenants of one name.
func (s *Server) tenantsNamed(name string) []*tenant {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Clone(s.live[name])
}

func (s *Server) newTenant(name string) *tenant {
	t := &tenant{server: s, name: name, gone: make(chan struct{}), clients: map[sandbox.Key]bool{}}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.live[name] = append(s.live[name], t)
	return t
}

// forget drops a tenant that has no versions left.
func (s *Server) forget(t *tenant) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.live[t.name] = slices.DeleteFunc(s.live[t.name], func(other *tenant) bool { return other == t })
	if len(s.live[t.name]) == 0 {
		delete(s.live, t.name)
	}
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
