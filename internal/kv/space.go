package kv

import (
	"encoding/binary"
	"iter"
	"strings"
)

// A Snapshot is an ordered map that does not change. Its values are only borrowed.
type Snapshot interface {
	Get(key string) (value []byte, found bool)
	Scan(from string) iter.Seq2[string, []byte]
}

// The tables.
const (
	headerKey = "h"
	entries   = "d"
	expiries  = "x"
	alarms    = "a"
	wakings   = "w"
	tasks     = "t"
)

// Usage is what counts toward the quotas. It includes expired entries until they are swept.
type Usage struct{ Keys, Bytes int64 }

type header struct {
	revision, removed uint64
	Usage
}

// A Space is one plugin's data at one time, and the changes that have been decided on.
type Space struct {
	// Now is the time, which is above zero.
	Now int64
	// Visited counts the records that have been looked at, and Bytes their sizes, for charging.
	Visited, Bytes int64

	snapshot Snapshot
	header   header
	loaded   bool
	changes  map[string][]byte
	damaged  bool
}

// Open returns the space that a snapshot holds.
func Open(snapshot Snapshot, now int64) Space { return Space{snapshot: snapshot, Now: max(now, 1)} }

// Damaged reports whether a malformed record was met. No result or change may then be used.
func (s *Space) Damaged() bool { return s.damaged }

// Changes returns the new value of each key that changes. That of a removed one is nil.
func (s *Space) Changes() map[string][]byte {
	if s.changes != nil {
		var value []byte
		for _, n := range []uint64{s.header.revision, s.header.removed, uint64(s.header.Keys), uint64(s.header.Bytes)} {
			value = binary.BigEndian.AppendUint64(value, n)
		}
		s.changes[headerKey] = value
	}
	return s.changes
}

// Usage returns what the space holds.
func (s *Space) Usage() Usage { return s.head().Usage }

func (s *Space) head() *header {
	if s.loaded {
		return &s.header
	}
	s.loaded = true
	if value, found := s.snapshot.Get(headerKey); len(value) == 32 {
		word := func(i int) uint64 { return binary.BigEndian.Uint64(value[8*i:]) }
		s.header = header{word(0), word(1), Usage{int64(word(2)), int64(word(3))}}
	} else if found {
		s.damaged = true
	}
	return &s.header
}

// revise returns the revision of this space's changes.
func (s *Space) revise() uint64 {
	h := s.head()
	if s.changes == nil {
		s.changes = map[string][]byte{}
		h.revision++
	}
	return h.revision
}

type record struct {
	revision uint64
	time     int64
	count    uint32
	value    []byte
}

const recordHead = 20

func (r record) encode() []byte {
	b := binary.BigEndian.AppendUint64(make([]byte, 0, recordHead+len(r.value)), r.revision)
	b = binary.BigEndian.AppendUint64(b, uint64(r.time))
	return append(binary.BigEndian.AppendUint32(b, r.count), r.value...)
}

func (s *Space) visit(b []byte) { s.Visited, s.Bytes = s.Visited+1, s.Bytes+int64(len(b)) }

func (s *Space) decode(b []byte) record {
	s.visit(b)
	if len(b) < recordHead {
		s.damaged = true
		return record{}
	}
	return record{binary.BigEndian.Uint64(b), int64(binary.BigEndian.Uint64(b[8:])), binary.BigEndian.Uint32(b[16:]), b[recordHead:]}
}

// load returns a record as the changes so far leave it.
func (s *Space) load(table, key string) (record, bool) {
	key = table + key
	b, changed := s.changes[key]
	found := b != nil
	if !changed {
		b, found = s.snapshot.Get(key)
	}
	if !found {
		return record{}, false
	}
	return s.decode(b), true
}

// scan yields the records of a table that are in a range, without the changes.
func (s *Space) scan(table string, in Range) iter.Seq2[string, record] {
	return func(yield func(string, record) bool) {
		if in.IsPoint() {
			if b, found := s.snapshot.Get(table + in.From); found {
				yield(in.From, s.decode(b))
			}
			return
		}
		for key, b := range s.snapshot.Scan(table + in.From) {
			key, ok := strings.CutPrefix(key, table)
			if !ok || !in.Contains(key) {
				s.visit(b) // the back end has fetched it, however large
				return
			}
			if !yield(key, s.decode(b)) {
				return
			}
		}
	}
}

// present reports whether a plugin sees a record.
func (s *Space) present(table string, r record) bool {
	if table == alarms {
		return r.count == 0
	}
	return r.time == 0 || s.Now < r.time
}

// indexKey returns the key that puts a record in order of time.
func indexKey(table, key string, time int64) string {
	index := expiries
	if table == alarms {
		index = wakings
	}
	return string(binary.BigEndian.AppendUint64([]byte(index), uint64(time))) + key
}

// byTime yields the keys of an index, and their times, without the changes.
func (s *Space) byTime(index string) iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		for key := range s.snapshot.Scan(index) {
			if !strings.HasPrefix(key, index) {
				return
			}
			if len(key) < 9 {
				s.damaged = true
				return
			}
			if !yield(key[9:], int64(binary.BigEndian.Uint64([]byte(key[1:9])))) {
				return
			}
		}
	}
}

// set writes an entry or an alarm, and returns its revision.
func (s *Space) set(table, key string, r record) uint64 {
	s.unlist(table, key)
	r.revision = s.revise()
	s.changes[table+key] = r.encode()
	if r.time != 0 {
		s.changes[indexKey(table, key, r.time)] = []byte{}
	}
	s.header.Keys++
	s.header.Bytes += int64(len(key) + len(r.value))
	return r.revision
}

func (s *Space) remove(table, key string) {
	if s.unlist(table, key) {
		s.changes[table+key], s.header.removed = nil, s.header.revision
	}
}

// unlist takes a record out of its index and the usage, and reports whether there is one.
func (s *Space) unlist(table, key string) bool {
	old, found := s.load(table, key)
	if !found {
		return false
	}
	s.revise()
	if old.time != 0 {
		s.changes[indexKey(table, key, old.time)] = nil
	}
	s.header.Keys--
	s.header.Bytes -= int64(len(key) + len(old.value))
	return true
}
