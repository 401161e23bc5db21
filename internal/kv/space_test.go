package kv

import (
	"iter"
	"slices"
	"testing"
)

// A meter counts the bytes of the values that a back end fetches, and so must check.
type meter struct {
	Table
	bytes int64
}

func (m *meter) Get(key string) ([]byte, bool) {
	value, found := m.Table.Get(key)
	m.bytes += int64(len(value))
	return value, found
}

func (m *meter) Scan(from string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for key, value := range m.Table.Scan(from) {
			m.bytes += int64(len(value))
			if !yield(key, value) {
				return
			}
		}
	}
}

// A scan ends by fetching the record after its range, which may be large.
func TestEmptyRangesAreChargedAndBounded(t *testing.T) {
	const size = 1 << 20
	m := new(meter)
	s := Open(m, 1)
	s.Restore(Stored{Key: "z", Value: make([]byte, size)}, false)
	m.Apply(s.Changes())
	for _, c := range []struct {
		in   Range
		most int64
	}{
		{Point("a"), size}, {Range{From: "a", To: "a\x00", Alarms: true}, size}, {Prefix("a"), 100 * size}, {Range{Alarms: true}, 100 * size},
	} {
		s, m.bytes = Open(m, 1), 0
		s.Read(c.in, 1)
		f := s.Check(1, slices.Repeat([]Read{{Range: c.in}}, 10_000))
		if m.bytes > c.most || m.bytes > s.Bytes+100 || (f == nil) != (c.most == size) {
			t.Errorf("%+v: fetched %d bytes, charged for %d, and got %v", c.in, m.bytes, s.Bytes, f)
		}
	}
}
