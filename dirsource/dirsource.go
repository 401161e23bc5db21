// Package dirsource lets a [cordon.Server] follow a directory of packages:
//
//	err := server.Follow(ctx, dirsource.New("/etc/game/plugins"))
//
// The file NAME.cordon is the plugin NAME, and NAME.json beside it, if there is
// one, holds its settings. Other files, hidden files and subdirectories are
// ignored. Whoever can write to the directory can install plugins.
package dirsource

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/ir"
)

const (
	packageSuffix  = ".cordon"
	settingsSuffix = ".json"

	// The directory is read once it has been quiet for a moment, so that a copy, or
	// an editor's delete and rename, is one change. It is read by patience regardless.
	quiet    = 100 * time.Millisecond
	patience = 2 * time.Second
)

// New returns the source for a directory. Its Watch fails if the directory is
// missing, or is later removed or renamed.
func New(dir string) cordon.Source { return source(filepath.Clean(dir)) }

type source string

func (dir source) Watch(ctx context.Context, apply func(cordon.SourceChange)) error {
	watcher, err := fsnotify.NewWatcher()
	if err == nil {
		defer watcher.Close()
		if err = watcher.Add(string(dir)); err == nil {
			s := scanner{dir: string(dir), apply: apply, known: map[string]stamp{}, touched: map[string]bool{}}
			err = s.follow(ctx, watcher)
		}
	}
	if err != nil {
		return fmt.Errorf("watching %s: %w", dir, err)
	}
	return nil
}

type scanner struct {
	dir   string
	apply func(cordon.SourceChange)
	known map[string]stamp
	// touched holds the plugins whose files have had events, since a rewrite need not change a stamp.
	touched map[string]bool
}

// A stamp describes a plugin's package and settings. It notices changes that
// have no event of their own, as when a symbolic link's target is swapped.
type stamp [2]fs.FileInfo

func (a stamp) equal(b stamp) bool {
	return slices.EqualFunc(a[:], b[:], func(a, b fs.FileInfo) bool {
		if a == nil || b == nil {
			return a == b
		}
		return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
	})
}

func (s *scanner) follow(ctx context.Context, watcher *fsnotify.Watcher) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	var due time.Time
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-timer.C:
			if err := s.scan(ctx); err != nil {
				return err
			}
			due = time.Time{}
			continue
		case event := <-watcher.Events:
			if event.Name == s.dir && event.Has(fsnotify.Remove|fsnotify.Rename) {
				return errors.New("the directory was removed or renamed")
			}
			base := filepath.Base(event.Name)
			s.touched[strings.TrimSuffix(base, filepath.Ext(base))] = true
		case err := <-watcher.Errors:
			if !errors.Is(err, fsnotify.ErrEventOverflow) {
				return err
			}
			for name := range s.known {
				s.touched[name] = true
			}
		}
		if due.IsZero() {
			due = time.Now().Add(patience)
		}
		timer.Reset(min(quiet, time.Until(due)))
	}
}

// scan reports the differences between the directory and what is known of it.
func (s *scanner) scan(ctx context.Context) error {
	defer clear(s.touched)
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return err
	}
	var names []string
	missing := maps.Clone(s.known)
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), packageSuffix); ok && !strings.HasPrefix(entry.Name(), ".") && !entry.IsDir() {
			names = append(names, name)
			delete(missing, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		delete(s.known, name)
		s.apply(cordon.SourceChange{Name: name, Removed: true})
	}
	for _, name := range names {
		if ctx.Err() == nil {
			s.look(name)
		}
	}
	return nil
}

func (s *scanner) look(name string) {
	path := filepath.Join(s.dir, name)
	var now stamp
	now[0], _ = os.Stat(path + packageSuffix) // reading it will report any error
	now[1], _ = os.Stat(path + settingsSuffix)
	if old, ok := s.known[name]; ok && !s.touched[name] && old.equal(now) {
		return
	}
	s.known[name] = now
	c := cordon.SourceChange{Name: name}
	if c.Package, c.Err = read(path + packageSuffix); c.Err == nil {
		if c.Settings, c.Err = read(path + settingsSuffix); errors.Is(c.Err, fs.ErrNotExist) {
			c.Err = nil
		}
	}
	s.apply(c)
}

// read refuses what could block or fill memory.
func read(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, ir.MaxPackageSize+1))
	if len(data) > ir.MaxPackageSize {
		return nil, fmt.Errorf("%s is larger than %s", path, bytesize.Format(ir.MaxPackageSize))
	}
	return data, err
}
