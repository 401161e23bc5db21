package kv

import "iter"

// A Stored is an entry or an alarm, as an operator sees it.
type Stored struct {
	Key   string
	Value []byte
	// Time is when it expires, or 0, or else when an alarm is due.
	Time int64
}

// All yields the entries of a range that have not expired, or all of its alarms.
func (s *Space) All(in Range) iter.Seq[Stored] {
	return func(yield func(Stored) bool) {
		for key, r := range s.scan(in.table(), in) {
			if (in.Alarms || s.present(entries, r)) && !yield(Stored{key, clone(r.value), r.time}) {
				return
			}
		}
	}
}

// Restore writes an entry or an alarm, whatever the limits.
func (s *Space) Restore(v Stored, alarm bool) {
	s.set(Range{Alarms: alarm}.table(), v.Key, record{time: v.Time, value: v.Value})
}

// Remove removes an entry.
func (s *Space) Remove(key string) { s.remove(entries, key) }

// Clear removes every entry and alarm. The revision goes on, for the transactions that are under way.
func (s *Space) Clear() {
	for _, table := range []string{entries, alarms} {
		for key := range s.scan(table, Range{}) {
			s.remove(table, key)
		}
	}
}

// Empty reports whether there is no alarm, and no entry that has not expired.
func (s *Space) Empty() bool {
	for range s.All(Range{}) {
		return false
	}
	return s.NextAlarm() == 0
}
