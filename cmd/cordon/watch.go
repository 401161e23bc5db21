package main

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/cordon/cordon/internal/frontend/load"
)

// watchInterval is the time between two looks at the files, and so how long they must be still before a reload.
const watchInterval = 200 * time.Millisecond

// A watcher reloads the plugins of a chain when their files change. It looks at the files, and
// does not wait for events, so a save by renaming, a swapped link and a network's disk are all alike to it.
type watcher struct {
	chain   *chain
	watches []*watch
}

// A watch is what is known of one link's files.
type watch struct {
	link             *link
	inputs           *load.Inputs // nil for a .cordon file
	source, settings fileState
}

func newWatcher(ctx context.Context, c *chain) *watcher {
	w := &watcher{chain: c}
	for _, l := range c.links {
		x := &watch{link: l}
		if info, err := os.Stat(l.target); err == nil && (info.IsDir() || filepath.Ext(l.target) == ".go") {
			x.inputs = load.NewInputs(l.target, c.app.tags.loadOptions()...)
			x.inputs.Update(ctx)
		}
		x.source.reset(x.sourceFiles())
		x.settings.reset(l.source.files())
		w.watches = append(w.watches, x)
	}
	return w
}

func (x *watch) sourceFiles() []string {
	if x.inputs == nil {
		return []string{x.link.target}
	}
	return x.inputs.Files()
}

func (w *watcher) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(watchInterval):
		}
		for _, x := range w.watches {
			w.check(ctx, x)
		}
	}
}

func (w *watcher) check(ctx context.Context, x *watch) {
	sourceStill, settingsStill := x.source.look(x.sourceFiles()), x.settings.look(x.link.source.files())
	sourceChanged, settingsChanged := x.source.changed, x.settings.changed
	if !sourceStill || !settingsStill || !sourceChanged && !settingsChanged {
		return
	}
	if sourceChanged && x.inputs != nil {
		// The change may have brought other packages in. If so, they too must be still before the build.
		x.inputs.Update(ctx)
		if !x.source.look(x.sourceFiles()) {
			return
		}
	}
	x.source.changed, x.settings.changed = false, false
	if settingsChanged {
		x.link.source.forget()
	}
	w.chain.reload(ctx, x.link, sourceChanged, settingsChanged)
}

// A fileState is how some files were at the last look.
type fileState struct {
	seen map[string]fs.FileInfo
	// changed says that some look has differed from the one before it.
	changed bool
}

func (s *fileState) reset(paths []string) {
	s.look(paths)
	s.changed = false
}

// look reports whether the files are as they were at the last look.
func (s *fileState) look(paths []string) (still bool) {
	now := make(map[string]fs.FileInfo, len(s.seen))
	for _, path := range paths {
		// A pipe cannot be read again, and a directory's time changes with files that do not matter.
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			now[path] = info
		}
	}
	still = maps.EqualFunc(now, s.seen, func(a, b fs.FileInfo) bool {
		return a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size() && a.Mode() == b.Mode() && os.SameFile(a, b)
	})
	s.seen, s.changed = now, s.changed || !still
	return still
}
