package fleet

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// WithSpareDir keeps a copy of each stable version that the host runs, settings too, in a directory of its own.
// A host that starts while NATS is away then runs those, checked as ever, until it hears what the fleet wants.
// That may be a version which was rolled back or removed while the host was down.
func WithSpareDir(dir string) JoinOption { return JoinOption{func(c *joinConfig) { c.spareDir = dir }} }

// A spare is a version as a host keeps it on disk, in one file for each plugin.
type spare struct {
	Format  int      `json:"format"`
	Name    string   `json:"name"`
	Version *version `json:"version"`
	Package []byte   `json:"package"`
}

// A shelf is one fleet's spares in a directory. Without a directory it keeps nothing.
type shelf struct {
	dir, fleet string
	// kept has the id of each version that is known to be on disk, or is empty for one known not to be.
	kept map[string]string
}

func (s *shelf) path(name string) string {
	return filepath.Join(s.dir, s.fleet+"_"+hashOf([]byte(name))[:32]+".json")
}

// keep makes an offer a plugin's spare, or deletes that if the offer is nil.
func (s *shelf) keep(name string, o *offer) error {
	id := ""
	if o != nil {
		id = o.id
	}
	if had, known := s.kept[name]; s.dir == "" || known && had == id {
		return nil
	}
	var err error
	if o != nil {
		err = s.write(spare{format, name, o.version, o.pkg})
	}
	// To have no spare is better than one that the fleet has moved on from.
	if o == nil || err != nil {
		if cause := os.Remove(s.path(name)); !errors.Is(cause, fs.ErrNotExist) {
			err = errors.Join(err, cause)
		}
	}
	if delete(s.kept, name); err == nil {
		s.kept[name] = id
	}
	return err
}

func (s *shelf) write(v spare) error {
	path := s.path(v.Name)
	f, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := errors.Join(json.NewEncoder(f).Encode(v), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// load returns the spares that are whole, and what is wrong with the others.
func (s *shelf) load() (spares []spare, err error) {
	if s.dir == "" {
		return nil, nil
	}
	files, err := os.ReadDir(s.dir)
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), s.fleet+"_") || !strings.HasSuffix(file.Name(), ".json") {
			continue
		}
		if v, cause := s.read(filepath.Join(s.dir, file.Name())); cause != nil {
			err = errors.Join(err, cause)
		} else {
			spares = append(spares, v)
		}
	}
	return spares, err
}

func (s *shelf) read(path string) (v spare, err error) {
	f, err := os.Open(path)
	if err != nil {
		return v, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, 2*maxPackage))
	if err == nil {
		err = decodeVersioned(path, data, &v)
	}
	if err == nil && (s.path(v.Name) != path || !v.Version.sound() || hashOf(v.Package) != v.Version.Hash) {
		err = fmt.Errorf("%s %w", path, errDamaged)
	}
	return v, err
}
