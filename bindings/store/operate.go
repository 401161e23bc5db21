package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cordon/cordon/internal/kv"
)

// Usage is what counts toward a plugin's quotas. Entries that have expired do until a write needs their room, or soon after any.
type Usage struct {
	Plugin      string
	Keys, Bytes int64
}

// Plugins lists those that have data, in order of name.
func (s *Store) Plugins(ctx context.Context) ([]Usage, error) {
	names, err := s.backend.Spaces(ctx)
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	var all []Usage
	for _, name := range names {
		var u kv.Usage
		err := s.view(ctx, name, func(space *kv.Space) error {
			u = space.Usage()
			return nil
		})
		if err != nil {
			return nil, err
		}
		if u.Keys > 0 {
			all = append(all, Usage{name, u.Keys, u.Bytes})
		}
	}
	return all, nil
}

// An Entry is a key and its value. Both are a plugin's, and untrusted.
type Entry struct {
	Key   string
	Value []byte
	// Expires is zero if it never does.
	Expires time.Time
}

// An Alarm is one that a plugin has set.
type Alarm struct {
	Name string
	Data []byte
	Due  time.Time
}

// Data is all that a plugin has stored.
type Data struct {
	Entries []Entry // in order of key
	Alarms  []Alarm // in order of name
}

func timeOf(nanos int64) time.Time {
	if nanos == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanos).UTC()
}

func entriesIn(space *kv.Space, r kv.Range) (entries []Entry) {
	for v := range space.All(r) {
		entries = append(entries, Entry{v.Key, v.Value, timeOf(v.Time)})
	}
	return entries
}

// Get returns the value of one of a plugin's keys, and whether there is one.
func (s *Store) Get(ctx context.Context, plugin, key string) (value []byte, found bool, err error) {
	err = s.view(ctx, plugin, func(space *kv.Space) error {
		value, found = space.Get(key)
		return nil
	})
	return value, found && err == nil, err
}

// List returns a plugin's entries whose keys begin with prefix, as they were at one moment.
func (s *Store) List(ctx context.Context, plugin, prefix string) (entries []Entry, err error) {
	err = s.view(ctx, plugin, func(space *kv.Space) error {
		entries = entriesIn(space, kv.Prefix(prefix))
		return nil
	})
	return entries, err
}

// Export returns a plugin's data as it was at one moment.
func (s *Store) Export(ctx context.Context, plugin string) (d Data, err error) {
	err = s.view(ctx, plugin, func(space *kv.Space) error {
		d = Data{Entries: entriesIn(space, kv.Range{})}
		for v := range space.All(kv.Range{Alarms: true}) {
			d.Alarms = append(d.Alarms, Alarm{v.Key, v.Value, timeOf(v.Time)})
		}
		return nil
	})
	return d, err
}

// Import gives a plugin data in one step, whatever its quotas. If it has any, that is [ErrNotEmpty].
func (s *Store) Import(ctx context.Context, plugin string, d Data) error {
	return s.restore(ctx, plugin, d, false)
}

// Replace is [Store.Import], but removes what the plugin had.
func (s *Store) Replace(ctx context.Context, plugin string, d Data) error {
	return s.restore(ctx, plugin, d, true)
}

// Delete removes all of a plugin's entries and alarms, and when its schedules last ran.
func (s *Store) Delete(ctx context.Context, plugin string) error {
	return s.update(ctx, plugin, func(space *kv.Space) error {
		space.Clear()
		space.DropTasks(func(string) bool { return false })
		return nil
	})
}

// DeleteKey removes one of a plugin's keys, and reports whether there was one.
func (s *Store) DeleteKey(ctx context.Context, plugin, key string) (found bool, err error) {
	err = s.update(ctx, plugin, func(space *kv.Space) error {
		_, found = space.Get(key)
		space.Remove(key)
		return nil
	})
	return found && err == nil, err
}

func (d Data) stored() (entries, alarms []kv.Stored, err error) {
	for _, e := range d.Entries {
		v := kv.Stored{Key: e.Key, Value: e.Value}
		if !e.Expires.IsZero() {
			v.Time = kv.Nanos(e.Expires)
		}
		entries = append(entries, v)
	}
	for _, a := range d.Alarms {
		alarms = append(alarms, kv.Stored{Key: a.Name, Value: a.Data, Time: kv.Nanos(a.Due)})
	}
	return entries, alarms, cmp.Or(checkStored("entry", entries), checkStored("alarm", alarms))
}

func checkStored(what string, all []kv.Stored) error {
	seen, most := map[string]bool{}, kv.Greatest()
	for i, v := range all {
		switch {
		case v.Key == "" || int64(len(v.Key)) > most.Key || int64(len(v.Value)) > most.Value:
			return fmt.Errorf("%s %d has a key of %d bytes and a value of %d; give it 1 to %d, and up to %d", what, i+1, len(v.Key), len(v.Value), most.Key, most.Value)
		case seen[v.Key]:
			return fmt.Errorf("%s %d repeats %.60q; keep one", what, i+1, v.Key)
		}
		seen[v.Key] = true
	}
	return nil
}

func (s *Store) restore(ctx context.Context, plugin string, d Data, replace bool) error {
	entries, alarms, err := d.stored()
	if err != nil {
		return err
	}
	err = s.update(ctx, plugin, func(space *kv.Space) error {
		if !replace && !space.Empty() {
			return ErrNotEmpty
		}
		space.Clear()
		for _, v := range entries {
			space.Restore(v, false)
		}
		for _, v := range alarms {
			space.Restore(v, true)
		}
		return nil
	})
	s.alarmsChanged(plugin)
	return err
}
