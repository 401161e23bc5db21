package store

import "time"

// ShiftClock puts a store's clock ahead, or behind. Call it before the store is used.
func (s *Store) ShiftClock(d time.Duration) { s.now = func() time.Time { return time.Now().Add(d) } }
