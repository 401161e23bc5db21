package jetstore

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
)

// search returns where a key is among entries, or belongs.
func search(entries []entry, key string) (i int, found bool) {
	return slices.BinarySearchFunc(entries, key, func(e entry, key string) int { return strings.Compare(e.key, key) })
}

// childFor returns which entry of an upper page leads toward a key.
func childFor(entries []entry, key string) int {
	i, found := search(entries, key)
	if found {
		return i
	}
	return max(i-1, 0)
}

// merge returns the entries of both, in order. For one key, over wins.
func merge(under, over []entry) []entry {
	all := make([]entry, 0, len(under)+len(over))
	for _, e := range over {
		i, found := search(under, e.key)
		all = append(append(all, under[:i]...), e)
		if under = under[i:]; found {
			under = under[1:]
		}
	}
	return append(all, under...)
}

// A snapshot is a head's tree under some changes. Once a fetch has failed it finds nothing, and err says why.
type snapshot struct {
	source
	ctx     context.Context
	head    *head
	changes []entry
	err     error
}

func (s *snapshot) Get(key string) ([]byte, bool) { return s.resolve(s.find(key)) }

// find returns a key's entry, or else a removal.
func (s *snapshot) find(key string) entry {
	if i, found := search(s.changes, key); found {
		return s.changes[i]
	}
	return s.inTree(key)
}

// resolve returns an entry's value, if it has one.
func (s *snapshot) resolve(e entry) (value []byte, found bool) {
	if s.err != nil || e.removes() {
		return nil, false
	}
	value, s.err = s.value(s.ctx, e)
	return value, s.err == nil
}

// inTree returns a key's entry in the leaves, or else a removal.
func (s *snapshot) inTree(key string) entry {
	for r, height := s.head.top, s.head.height; r.size != 0 && s.err == nil; height-- {
		var entries []entry
		if entries, s.err = s.page(s.ctx, r); s.err != nil {
			break
		}
		e := entries[childFor(entries, key)]
		if height == 0 && e.key == key {
			return e
		} else if height == 0 {
			break
		}
		r = e.ref
	}
	return entry{}
}

func (s *snapshot) Scan(from string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for e := range s.entries(from) {
			if value, found := s.resolve(e); !found || !yield(e.key, value) {
				return
			}
		}
	}
}

// entries yields those of the keys that exist, from one on.
func (s *snapshot) entries(from string) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		i, _ := search(s.changes, from)
		changes := s.changes[i:]
		change := func(e entry) bool { return e.removes() || yield(e) }
		stored := func(e entry) bool {
			for len(changes) > 0 && changes[0].key <= e.key {
				first := changes[0]
				if changes = changes[1:]; first.key == e.key {
					return change(first)
				}
				if !change(first) {
					return false
				}
			}
			return yield(e)
		}
		last := ""
		leaf := func(entries []entry) bool {
			// This also ends the walk of a forged tree, which could reach one leaf in countless ways.
			if entries[0].key <= last {
				s.err = damaged("pages are out of order")
				return false
			}
			last = entries[len(entries)-1].key
			i, _ := search(entries, from)
			for _, e := range entries[i:] {
				if !stored(e) {
					return false
				}
			}
			return true
		}
		if s.head.top.size != 0 && !s.walk([]entry{{ref: s.head.top}}, s.head.height+1, from, leaf) {
			return
		}
		for _, e := range changes {
			if !change(e) {
				return
			}
		}
	}
}

// walk yields the leaves under a page, and reports whether it came to their end. The further it goes, the more it reads ahead.
func (s *snapshot) walk(entries []entry, height uint64, from string, yield func([]entry) bool) bool {
	if height == 0 {
		return yield(entries)
	}
	entries = entries[childFor(entries, from):]
	for done := 0; done < len(entries) && s.err == nil; {
		var pages [][]entry
		ahead := min(max(done, 1), maxParallel, len(entries)-done)
		if pages, s.err = s.pages(s.ctx, entries[done:][:ahead]); s.err != nil {
			break
		}
		for _, page := range pages {
			if !s.walk(page, height-1, from, yield) {
				return false
			}
		}
		done += ahead
	}
	return s.err == nil
}

// outcome returns the error of a function that has used the snapshot. If a fetch failed, it decided on false data.
func (s *snapshot) outcome(err error) error { return cmp.Or(s.err, err) }
