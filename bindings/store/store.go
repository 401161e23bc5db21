// Package store gives each plugin a transactional store, and runs its schedules and alarms.
// Plugins use it through package kernel/store.
//
//	db, err := bolt.Open("plugins.db") // or store.Memory()
//	data := store.New(db)
//	defer data.Close()
//	host, err := cordon.NewHost(cordon.WithBindings(data.Bindings()...))
//	policy := cordon.NewPolicy().Grant("store.*", cordon.HostStateRead|cordon.HostStateWrite)
//	server, err := cordon.NewServer(host, policy, cordon.WithScheduler(data))
//
// Data belongs to the name that the host gave a plugin, by Server.Install or cordon.WithName.
// It stays until [Store.Delete], whatever becomes of the plugin.
package store

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/cordon/cordon/internal/kv"
)

// maxName bounds the bytes of a plugin's name.
const maxName = 1 << 10

// A Store holds the data of all of a host's plugins. It is safe for concurrent use.
type Store struct {
	backend Backend
	shared  Shared // the back end, if other hosts use it
	now     func() time.Time

	mu     sync.Mutex
	closed bool
	// runners has those of the plans that have started, by plugin. running has the tasks that are being called.
	runners map[string]map[*runner]bool
	running map[taskID]bool
	steps   sync.WaitGroup
}

// New returns a store, which owns the back end.
func New(backend Backend) *Store {
	s := &Store{backend: backend, now: time.Now, runners: map[string]map[*runner]bool{}, running: map[taskID]bool{}}
	if shared, ok := backend.(Shared); ok {
		s.shared = shared
		shared.Listen(s.hear)
	}
	return s
}

// Close waits for scheduled calls that have begun, and closes the back end. Shut the server down first, so that stop hooks can save.
func (s *Store) Close() error {
	s.mu.Lock()
	s.closed = true
	for _, runners := range s.runners {
		for r := range runners {
			r.timer.Stop()
		}
	}
	s.mu.Unlock()
	s.steps.Wait()
	return s.backend.Close()
}

func checkName(plugin string) error {
	if plugin == "" || len(plugin) > maxName {
		return fmt.Errorf("%.60q is not a plugin's name; use 1 to %d bytes", plugin, maxName)
	}
	return nil
}

// within runs work on a snapshot.
func (s *Store) within(snapshot Snapshot, work func(*kv.Space) error) (*kv.Space, error) {
	space := kv.Open(snapshot, s.now().UnixNano())
	err := work(&space)
	if space.Damaged() {
		err = fmt.Errorf("%w: a record is malformed; restore a backup", ErrDamaged)
	}
	return &space, err
}

// view and update may run work more than once.
func (s *Store) view(ctx context.Context, plugin string, work func(*kv.Space) error) error {
	if err := checkName(plugin); err != nil {
		return err
	}
	return s.backend.View(ctx, plugin, func(snapshot Snapshot) error {
		_, err := s.within(snapshot, work)
		return err
	})
}

func (s *Store) update(ctx context.Context, plugin string, work func(*kv.Space) error) error {
	if err := checkName(plugin); err != nil {
		return err
	}
	return s.backend.Update(ctx, plugin, func(snapshot Snapshot) (map[string][]byte, error) {
		space, err := s.within(snapshot, work)
		if err != nil {
			return nil, err
		}
		return space.Changes(), nil
	})
}
