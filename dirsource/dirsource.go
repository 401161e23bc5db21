// Package dirsource lets a [cordon.Server] follow a directory of packages:
//
//	err := server.Follow(ctx, dirsource.New("/etc/game/plugins"))
//
// The file NAME.cordon is the plugin NAME, and NAME.json beside it, if there is
// one, holds its settings. NAME.terms is the operator's, and holds its
// [cordon.Terms] as JSON. Other files, hidden files and subdirectories are
// ignored. Whoever can write to the directory can install plugins.
//
// The source compares what it has reported with what the path now leads to. It
// does so every second, and sooner if the system tells it of a change. So links
// may be swapped and parents renamed, and the file system may be a network's.
package dirsource

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/cordon/cordon"
)

// New returns the source for a directory, which is a [cordon.ResumableSource].
// Its Watch fails if the directory cannot be read at first, or later for two seconds on end.
func New(dir string) cordon.Source {
	if abs, err := filepath.Abs(dir); err == nil {
		return source(abs)
	}
	return source(dir) // reading it will report the error
}

type source string

func (dir source) Watch(ctx context.Context, apply func(cordon.SourceChange)) error {
	return dir.Resume(ctx, nil, apply)
}

func (dir source) Resume(ctx context.Context, names []string, apply func(cordon.SourceChange)) error {
	s := newScanner(string(dir), names, apply)
	var n notifier
	defer n.close()
	timer := time.NewTimer(0)
	defer timer.Stop()
	var due time.Time // of the timer
	hasten := func() {
		if time.Until(due) > quiet {
			due = time.Now().Add(quiet)
			timer.Reset(quiet)
		}
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-timer.C:
			n.aim(string(dir))
			wait, err := s.scan(ctx, time.Now())
			if err != nil {
				return fmt.Errorf("watching %s: %w", dir, err)
			}
			due = time.Now().Add(wait)
			timer.Reset(wait)
		case event := <-n.Events:
			s.touch(filepath.Base(event.Name))
			hasten()
		case <-n.Errors: //nolint:errcheck // every error has the same remedy
			n.close() // the next scan starts another, and finds what this one missed
			hasten()
		}
	}
}
