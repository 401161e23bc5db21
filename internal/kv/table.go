package kv

import (
	"iter"
	"slices"
	"strings"
)

// maxChunk bounds what an insertion moves.
const maxChunk = 256

// A Table is an ordered map in memory. It is a [Snapshot] while nothing changes it. The zero Table is empty.
type Table struct {
	chunks [][]Item // in order, and none empty
}

// find returns where a key is, or belongs. The chunk exists unless the table is empty.
func (t *Table) find(key string) (chunk, i int, found bool) {
	if len(t.chunks) == 0 {
		return 0, 0, false
	}
	chunk, _ = slices.BinarySearchFunc(t.chunks, key, func(c []Item, key string) int { return strings.Compare(c[len(c)-1].Key, key) })
	chunk = min(chunk, len(t.chunks)-1)
	i, found = slices.BinarySearchFunc(t.chunks[chunk], key, func(item Item, key string) int { return strings.Compare(item.Key, key) })
	return chunk, i, found
}

// Get returns the value of a key.
func (t *Table) Get(key string) ([]byte, bool) {
	if chunk, i, found := t.find(key); found {
		return t.chunks[chunk][i].Value, true
	}
	return nil, false
}

// Scan yields the keys from one on, in order.
func (t *Table) Scan(from string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for chunk, i, _ := t.find(from); chunk < len(t.chunks); chunk, i = chunk+1, 0 {
			for _, item := range t.chunks[chunk][i:] {
				if !yield(item.Key, item.Value) {
					return
				}
			}
		}
	}
}

// Empty reports whether there are no keys.
func (t *Table) Empty() bool { return len(t.chunks) == 0 }

// Apply makes changes, and keeps their values. A nil one removes its key.
func (t *Table) Apply(changes map[string][]byte) {
	for key, value := range changes {
		chunk, i, found := t.find(key)
		switch {
		case found && value != nil:
			t.chunks[chunk][i].Value = value
		case found && len(t.chunks[chunk]) == 1:
			t.chunks = slices.Delete(t.chunks, chunk, chunk+1)
		case found:
			t.chunks[chunk] = slices.Delete(t.chunks[chunk], i, i+1)
		case value == nil:
		case len(t.chunks) == 0:
			t.chunks = [][]Item{{{key, value}}}
		default:
			t.insert(chunk, i, Item{key, value})
		}
	}
}

func (t *Table) insert(chunk, i int, item Item) {
	items := slices.Insert(t.chunks[chunk], i, item)
	t.chunks[chunk] = items
	if len(items) > maxChunk {
		t.chunks[chunk] = slices.Clone(items[:maxChunk/2])
		t.chunks = slices.Insert(t.chunks, chunk+1, slices.Clone(items[maxChunk/2:]))
	}
}
