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
	catalog   *sandbox.Catalog

	ceiling  int64
	memory   atomic.Int64
	squeezed squeezeClock

	followed claimTable
	waiting  waitTable

	gate gate
	// closing ends when Shutdown begins, and aborted when its deadline passes.
	closing, aborted context.Context
	close, abort     context.CancelFunc
	shutdown         sync.Once
	done             chan struct{}

	// Lock mu before any tenant's mutex.
	mu        sync.RWMutex
	installed map[string]*tenant
	live      map[string][]*tenant          // those, the uninstalled that are still draining, and any that is being installed
	changes   map[string][]*change          // by name; the first is under way, and the rest wait
	members   map[string]*member            // of those that are installed
	providers map[string]map[string]*member // by service, and then by scope
	// absent has the plugins that a source requires, and that could not be installed.
	absent map[string]*standing
}

// Options describe a server.
type Options struct {
	Policy    policy.Policy
	Defaults  []Option // for every plugin
	Observers []Observer
	Topics    []Topic
	Services  []sandbox.Service
	Scheduler Scheduler // may be nil
	Ceiling   int64     // the bytes of all instances together
}

// New returns a server.
func New(host *sandbox.Host, o Options) (*Server, error) {
	if o.Ceiling < 0 {
		return nil, diag.Errorf(diag.HostConfig, "the memory ceiling is negative")
	}
	catalog, err := host.NewCatalog(o.Services)
	if err != nil {
		return nil, err
	}
	s := &Server{
		host: host, defaults: standardConfig(o.Policy), catalog: catalog, observers: o.Observers, scheduler: o.Scheduler, ceiling: o.Ceiling,
		gate: gate{empty: make(chan struct{})}, done: make(chan struct{}),
		installed: map[string]*tenant{}, live: map[string][]*tenant{}, changes: map[string][]*change{},
		members: map[string]*member{}, providers: map[string]map[string]*member{}, absent: map[string]*standing{},
		waiting: waitTable{waits: map[*tenant]map[*wait]bool{}},
	}
	if s.defaults, err = s.configure(nil, o.Defaults); err != nil {
		return nil, err
	}
	for _, service := range o.Services {
		s.providers[service.ID] = map[string]*member{}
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
	// Users go before their providers, which their stop hooks may call.
	for tenants := s.tenants(); len(tenants) > 0; tenants = s.tenants() {
		s.mu.Lock()
		tenants = s.unneeded(tenants)
		s.mu.Unlock()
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
