// Package files lets plugins read and write beneath roots that the host names.
// Plugins use it through package kernel/files.
//
//	mounts, err := files.Open(files.FS("assets", assets), files.PrivateDir("data", "/var/lib/app/plugins"))
//	defer mounts.Close()
//	host, err := cordon.NewHost(cordon.WithBindings(mounts.Bindings()...))
//	policy := cordon.NewPolicy().Grant("file.*", cordon.FileRead|cordon.FileWrite,
//		cordon.GrantParams(files.Grant{Mounts: []string{"data"}, Owner: "weather"}))
//
// Names and contents from plugins are untrusted. A directory may hold links and
// special files, but not hard links or mount points that plugins must not reach.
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
	open    func() (store, error)
}

// Dir mounts a directory, which must exist.
func Dir(name, path string) Mount {
	return Mount{name: name, open: func() (store, error) { return newDirStore(os.OpenRoot(path)) }}
}

// FS mounts a file system, such as an embedded one or a zip file, for reading.
// No link in it is followed. For a directory that others can change, use [Dir].
func FS(name string, fsys fs.FS) Mount {
	return Mount{name: name, open: func() (store, error) {
		if fsys == nil {
			return nil, errors.New("its file system is nil")
		}
		return fsStore{fsys}, nil
	}}
}

// Memory mounts an empty tree in the host's memory, which lasts until [Mounts.Close].
func Memory(name string) Mount {
	return Mount{name: name, open: func() (store, error) { return newMemoryStore(), nil }}
}

// PrivateDir gives each [Grant.Owner] its own subdirectory of path, under one
// name and with its own quota. The directories are made as they are needed.
func PrivateDir(name, path string) Mount {
	return Mount{name: name, private: true, open: func() (store, error) {
		if err := os.MkdirAll(path, 0o700); err != nil {
			return nil, err
		}
		return newDirStore(os.OpenRoot(path))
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
	private bool
	whole   *volume

	mu     sync.Mutex
	owners map[string]*volume // nil once closed
}

// Open opens mounts. None is visible to a plugin until its grant names it.
// Its error has the code [cordon.ErrHostConfig].
func Open(mounts ...Mount) (*Mounts, error) {
	ms := &Mounts{mounts: map[string]*mount{}}
	for _, m := range mounts {
		if err := ms.add(m); err != nil {
			return nil, report.Config(errors.Join(fmt.Errorf("mount %q: %w", m.name, err), ms.Close()))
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
	s, err := m.open()
	if err == nil {
		ms.mounts[m.name] = &mount{private: m.private, whole: newVolume(s), owners: map[string]*volume{}}
	}
	return err
}

// Close releases the mounts. Plugins that still use them get errors.
func (ms *Mounts) Close() error {
	var errs []error
	for _, m := range ms.mounts {
		m.mu.Lock()
		for _, v := range m.owners {
			errs = append(errs, v.store.close())
		}
		errs = append(errs, m.whole.store.close())
		m.owners = nil
		m.mu.Unlock()
	}
	return errors.Join(errs...)
}

// volume returns what an owner sees of the mount.
func (m *mount) volume(owner string) (*volume, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.owners == nil:
		return nil, fs.ErrClosed
	case !m.private:
		return m.whole, nil
	case m.owners[owner] == nil:
		s, err := m.whole.writable.partition(owner)
		if err != nil {
			return nil, err
		}
		m.owners[owner] = newVolume(s)
	}
	return m.owners[owner], nil
}
