package dirsource

import (
	"io/fs"
	"os"

	"github.com/fsnotify/fsnotify"
)

// A notifier passes on the system's events for a directory. They only bring a
// scan forward, so where there are none to be had, its channels are nil.
type notifier struct {
	Events <-chan fsnotify.Event
	Errors <-chan error

	watcher *fsnotify.Watcher
	watched fs.FileInfo
}

// aim watches the directory that a path now leads to.
func (n *notifier) aim(path string) {
	dir, err := os.Stat(path)
	if err == nil && n.watcher != nil && os.SameFile(dir, n.watched) && len(n.watcher.WatchList()) > 0 {
		return
	}
	n.close()
	if err != nil {
		return
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return
	}
	*n = notifier{watcher.Events, watcher.Errors, watcher, dir}
	if watcher.Add(path) != nil {
		n.close()
	}
}

func (n *notifier) close() {
	if n.watcher != nil {
		n.watcher.Close()
	}
	*n = notifier{}
}
