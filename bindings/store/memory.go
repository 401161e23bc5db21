package store

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/cordon/cordon/internal/kv"
)

// Memory returns a back end whose data lasts until it is closed.
func Memory() Backend { return &memory{spaces: map[string]*kv.Table{}} }

type memory struct {
	mu     sync.RWMutex
	spaces map[string]*kv.Table // nil once it is closed
}

// table returns a space, which is new if it has no keys. The caller holds m.mu.
func (m *memory) table(space string) (*kv.Table, error) {
	if m.spaces == nil {
		return nil, ErrClosed
	}
	if t := m.spaces[space]; t != nil {
		return t, nil
	}
	return new(kv.Table), nil
}

func (m *memory) View(_ context.Context, space string, read func(Snapshot) error) error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	t, err := m.table(space)
	if err != nil {
		return err
	}
	return read(t)
}

func (m *memory) Update(_ context.Context, space string, decide func(Snapshot) (map[string][]byte, error)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	t, err := m.table(space)
	if err != nil {
		return err
	}
	changes, err := decide(t)
	if err != nil {
		return err
	}
	t.Apply(changes)
	m.spaces[space] = t
	if t.Empty() {
		delete(m.spaces, space)
	}
	return nil
}

func (m *memory) Spaces(context.Context) ([]string, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if m.spaces == nil {
		return nil, ErrClosed
	}
	return slices.Collect(maps.Keys(m.spaces)), nil
}

func (m *memory) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spaces = nil
	return nil
}
