package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"sync"

	"github.com/cordon/cordon/bindings/internal/report"
)

// The capabilities that a policy grants, each with a [Grant].
const (
	ReadCapability  = "file.read"  // with the effect cordon.FileRead
	WriteCapability = "file.write" // with the effect cordon.FileWrite
)

// A Mount is a named root, for [Open]. A name is up to 64 lower-case letters,
// digits, dots, hyphens and underscores.
type Mount struct {
	name    string
	private bool
	open    func() (backing, error)
}

// Dir mounts a directory, which must exist. Each operation uses the one that is then at the path.
func Dir(name, path string) Mount {
	return Mount{name: name, open: func() (backing, error) { return newDirBacking(path) }}
}

// FS mounts a file system, such as an embedded one or a zip file, for reading.
// No link in it is followed, so its directories must list their entries, and links
// as links. For a directory that others can change, use [Dir].
func FS(name string, fsys fs.FS) Mount {
	return Mount{name: name, open: func() (backing, error) {
		if fsys == nil {
			return nil, errors.New("its file system is nil")
		}
		return newFSStore(fsys), nil
	}}
}

// Memory mounts an empty tree in the host's memory, which lasts until [Mounts.Close].
func Memory(name string) Mount {
	return Mount{name: name, open: func() (backing, error) { return new(memoryBacking), nil }}
}

// PrivateDir gives each plugin its own subdirectory of path, under one name and
// with its own quota. The directories are made as they are needed. [Grant.Owner]
// says how they are named, and how plugins can share one.
func PrivateDir(name, path string) Mount {
	return Mount{name: name, private: true, open: func() (backing, error) {
		if err := os.MkdirAll(path, 0o700); err != nil {
			return nil, err
		}
		return newDirBacking(path)
	}}
}

// PrivateMemory is [PrivateDir] in the host's memory.
func PrivateMemory(name string) Mount {
	m := Memory(name)
	m.private = true
	return m
}

// plainName matches what is one file name, and the same one, on every system.
var plainName = regexp.MustCompile(`^[a-z0-9]([a-z0-9._-]{0,62}[a-z0-9])?$`)

const plainNameRule = "up to 64 lower-case letters, digits, dots, hyphens and underscores, with a letter or digit at each end"

// Mounts is a set of open mounts. It is safe for concurrent use, by several hosts too.
type Mounts struct {
	mounts map[string]*mount
	runs   sync.Map // the *spending of each run, by its id
}

type mount struct {
	private, readOnly bool

	mu      sync.Mutex
	backing backing            // nil once closed
	volumes map[string]*volume // by the name of the part
}

// Open opens mounts. None is visible to a plugin until its grant names it.
// Its error has the code [cordon.ErrHostConfig].
func Open(mounts ...Mount) (*Mounts, error) {
	ms := &Mounts{mounts: map[string]*mount{}}
	for _, m := range mounts {
		if err := ms.add(m); err != nil {
			return nil, report.Config(fmt.Errorf("mount %q: %w", m.name, err))
		}
	}
	return ms, nil
}

func (ms *Mounts) add(m Mount) error {
	switch {
	case !plainName.MatchString(m.name):
		return errors.New("a name is " + plainNameRule)
	case ms.mounts[m.name] != nil:
		return errors.New("two mounts have this name")
	}
	b, err := m.open()
	if err != nil {
		return err
	}
	_, readOnly := b.(fsStore)
	ms.mounts[m.name] = &mount{private: m.private, readOnly: readOnly, backing: b, volumes: map[string]*volume{}}
	return nil
}

// Close releases the mounts. Plugins that still use them get errors.
func (ms *Mounts) Close() error {
	for _, m := range ms.mounts {
		m.mu.Lock()
		m.backing, m.volumes = nil, nil
		m.mu.Unlock()
	}
	return nil
}

// enter returns a part of the mount, for one operation, which must close the store.
func (m *mount) enter(p part) (*volume, store, error) {
	m.mu.Lock()
	b := m.backing
	if b != nil && m.volumes[p.name] == nil {
		m.volumes[p.name] = newVolume()
	}
	v := m.volumes[p.name]
	m.mu.Unlock()
	if b == nil {
		return nil, nil, fs.ErrClosed
	}
	s, err := b.enter(p)
	return v, s, err
}
