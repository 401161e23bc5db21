package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/internal/report"
)

// A dirBacking is the absolute path of a directory. It keeps nothing open, since
// a handle would follow a directory that the host has moved or removed.
type dirBacking string

func newDirBacking(path string) (backing, error) {
	s, err := newDirStore(os.OpenRoot(path))
	if err != nil {
		return nil, err
	}
	s.close()
	if path, err = absolute(path); err != nil {
		return nil, err
	}
	return dirBacking(path), nil
}

// absolute leaves a path's .. for the system, to which it means another place after a link.
func absolute(path string) (string, error) {
	switch {
	case runtime.GOOS == "windows": // where it does not
		return filepath.Abs(path)
	case filepath.IsAbs(path):
		return path, nil
	}
	dir, err := os.Getwd()
	return dir + "/" + path, err
}

func (b dirBacking) enter(p part) (store, error) {
	whole, err := newDirStore(os.OpenRoot(string(b)))
	if err != nil {
		// To say that the file does not exist would invite the plugin to start afresh.
		return nil, &cordon.PublicError{Code: codeFailed, Message: "the host cannot open the mount's directory", Cause: err}
	}
	if p.name == "" {
		return whole, nil
	}
	defer whole.close()
	s, err := newDirStore(whole.root.OpenRoot(p.name))
	if errors.Is(err, fs.ErrNotExist) {
		if err = b.create(whole, p); err == nil {
			s, err = newDirStore(whole.root.OpenRoot(p.name))
		}
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// create makes a part's directory, unless its kin holds files. Only the host can
// say whose those are: to hand them over could leak them, and to start empty would lose them.
func (b dirBacking) create(whole *dirStore, p part) error {
	if p.kin != "" {
		err := whole.list(p.kin, func(info) error { return errNotEmpty })
		if errors.Is(err, errNotEmpty) {
			denied := report.Errorf(codeDenied, "denied: the files of the owner %s may be this plugin's or another's; "+
				"the host must move or make the directory %s for it, or set owner and shared in its grant", p.kin, p.name)
			denied.Cause = fmt.Errorf("%s is not empty", filepath.Join(string(b), p.kin))
			return denied
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := whole.commit(whole.root.Mkdir(p.name, 0o700), p.name); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
