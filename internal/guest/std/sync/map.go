package sync

import "github.com/cordon/cordon/internal/guest/rt"

// A Map is a map that goroutines share. Each method yields, if at all, before it looks.
type Map struct{ m map[any]any }

// Load returns the value for key.
func (m *Map) Load(key any) (value any, ok bool) {
	rt.Tick()
	value, ok = m.m[key]
	return value, ok
}

// Store sets the value for key.
func (m *Map) Store(key, value any) {
	if m.m == nil {
		m.m = map[any]any{}
	}
	m.m[key] = value
}

// Delete removes key.
func (m *Map) Delete(key any) { delete(m.m, key) }

// Clear removes every key.
func (m *Map) Clear() { clear(m.m) }

// LoadOrStore returns the value for key, which it sets if there is none.
func (m *Map) LoadOrStore(key, value any) (actual any, loaded bool) {
	actual, loaded = m.Load(key)
	if loaded {
		return actual, true
	}
	m.Store(key, value)
	return value, false
}

// LoadAndDelete removes key and returns its value.
func (m *Map) LoadAndDelete(key any) (value any, loaded bool) {
	value, loaded = m.Load(key)
	m.Delete(key)
	return value, loaded
}

// Swap sets the value for key and returns the one before.
func (m *Map) Swap(key, value any) (previous any, loaded bool) {
	previous, loaded = m.Load(key)
	m.Store(key, value)
	return previous, loaded
}

// CompareAndSwap sets the value for key if it is old.
func (m *Map) CompareAndSwap(key, old, value any) (swapped bool) {
	v, ok := m.Load(key)
	swapped = ok && v == old
	if swapped {
		m.Store(key, value)
	}
	return swapped
}

// CompareAndDelete removes key if its value is old.
func (m *Map) CompareAndDelete(key, old any) (deleted bool) {
	v, ok := m.Load(key)
	deleted = ok && v == old
	if deleted {
		m.Delete(key)
	}
	return deleted
}

// Range calls f for each key, at most once, until it returns false.
func (m *Map) Range(f func(key, value any) bool) {
	rt.Tick()
	// A range over the map itself could meet a key again that f deleted and stored.
	keys := make([]any, 0, len(m.m))
	for k := range m.m {
		keys = append(keys, k)
	}
	for _, k := range keys {
		if v, ok := m.m[k]; ok && !f(k, v) {
			return
		}
	}
}
