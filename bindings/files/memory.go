package files

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"path"
	"strings"
	"sync"
)

// A memoryStore keeps no times, so that it does not serve as a clock.
type memoryStore struct {
	mu     sync.RWMutex
	root   node
	writes int64
}

type node struct {
	children map[string]*node // nil for a file
	data     []byte           // never changed
	version  int64
	removed  int // children, since that map was made
}

// unlink removes a child. A map never shrinks, so it is made again in time, or
// directories that were once full would hold memory that no quota counts.
func (n *node) unlink(key string) {
	delete(n.children, key)
	n.removed++
	if n.removed > len(n.children) {
		n.children, n.removed = maps.Collect(maps.All(n.children)), 0
	}
}

func newMemoryStore() *memoryStore { return &memoryStore{root: node{children: map[string]*node{}}} }

func (n *node) info(name string) info {
	if n.children != nil {
		return info{Name: name, Mode: fs.ModeDir | 0o755}
	}
	return info{Name: name, Mode: 0o644, Size: int64(len(n.data)), Version: n.version}
}

func (s *memoryStore) find(name string) (*node, error) {
	n := &s.root
	if name == "." {
		return n, nil
	}
	for element := range strings.SplitSeq(name, "/") {
		if n.children == nil {
			return nil, errNotDir
		}
		n = n.children[element]
		if n == nil {
			return nil, fs.ErrNotExist
		}
	}
	return n, nil
}

// slot returns name's directory, and its key among the children. The key
// is a copy, so that keeping it does not keep the whole name.
func (s *memoryStore) slot(name string) (*node, string, error) {
	parent, err := s.find(path.Dir(name))
	if err != nil {
		return nil, "", err
	} else if parent.children == nil {
		return nil, "", errNotDir
	}
	return parent, strings.Clone(path.Base(name)), nil
}

func (s *memoryStore) lstat(name string) (info, error) { return s.stat(name) }

func (s *memoryStore) stat(name string) (info, error) {
	_, i, err := s.open(name)
	return i, err
}

func (s *memoryStore) open(name string) (io.ReadCloser, info, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	n, err := s.find(name)
	if err != nil {
		return nil, info{}, err
	}
	return memoryFile{bytes.NewReader(n.data)}, n.info(path.Base(name)), nil
}

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

func (s *memoryStore) list(name string, visit func(info) error) error {
	var entries []info
	s.mu.RLock()
	dir, err := s.find(name)
	if err == nil {
		for name, n := range dir.children {
			entries = append(entries, n.info(name))
		}
	}
	s.mu.RUnlock()
	for i := 0; i < len(entries) && err == nil; i++ {
		err = visit(entries[i])
	}
	return err
}

func (s *memoryStore) put(name string, n *node) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	dir, key, err := s.slot(name)
	if err == nil {
		s.writes++
		dir.children[key], n.version = n, s.writes
	}
	return err
}

func (s *memoryStore) write(name string, data []byte) error { return s.put(name, &node{data: data}) }

func (s *memoryStore) mkdir(name string) error {
	return s.put(name, &node{children: map[string]*node{}})
}

func (s *memoryStore) rename(from, to string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	source, oldKey, err := s.slot(from)
	if err != nil {
		return err
	}
	target, newKey, err := s.slot(to)
	if n := source.children[oldKey]; err == nil && n != nil {
		source.unlink(oldKey)
		target.children[newKey] = n
	}
	return err
}

func (s *memoryStore) remove(name string, all bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	dir, key, err := s.slot(name)
	if err != nil {
		return err
	}
	if n := dir.children[key]; n != nil && len(n.children) > 0 && !all {
		return errNotEmpty
	}
	dir.unlink(key)
	return nil
}

func (*memoryStore) sweep(string) bool { return false }

func (s *memoryStore) same(other writableStore) bool { return other == writableStore(s) }

func (*memoryStore) close() {}

// A memoryBacking holds the *memoryStore of each part, by its name.
type memoryBacking struct{ parts sync.Map }

func (b *memoryBacking) enter(p part) (store, error) {
	s, ok := b.parts.Load(p.name)
	if !ok {
		s, _ = b.parts.LoadOrStore(p.name, newMemoryStore())
	}
	return s.(*memoryStore), nil
}
