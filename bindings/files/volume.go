package files

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/internal/report"
)

const (
	// recountAfter is how long a count is trusted, though others may change a directory.
	recountAfter = time.Minute
	// abandonedAfter is the age at which a temporary file cannot be another process's work in hand.
	abandonedAfter = time.Hour
)

// A volume is a store with one quota.
type volume struct {
	store    store
	writable writableStore // nil if it is read-only

	turn      chan struct{} // holds a value during a change, and guards the rest
	used      usage
	countedAt time.Time // zero if used is not known
}

type usage struct{ bytes, files int64 }

func newVolume(s store) *volume {
	w, _ := s.(writableStore)
	return &volume{store: s, writable: w, turn: make(chan struct{}, 1)}
}

// exclusively makes a change while no other is made to the volume.
func (op *operation) exclusively(change func() error) error {
	select {
	case op.turn <- struct{}{}:
		defer func() { <-op.turn }()
		return change()
	case <-op.ctx.Done():
		return op.ctx.Err()
	}
}

// apply makes a change that adds delta to the usage, if the quota has room. One
// that adds nothing is allowed even in a volume that is over its quota.
func (op *operation) apply(delta usage, change func() error) error {
	if delta.bytes > 0 || delta.files > 0 {
		// Before refusing, look whether the host has made room, but only once in a run.
		stale := time.Since(op.countedAt) > recountAfter
		if stale || op.checkQuota(delta) != nil && !slices.Contains(op.spent.counted, op.volume) {
			if err := op.recount(); err != nil {
				return err
			}
		}
		if err := op.checkQuota(delta); err != nil {
			return err
		}
	}
	err := change()
	if err == nil {
		op.used = usage{op.used.bytes + delta.bytes, op.used.files + delta.files}
	} else if failure, _ := errors.AsType[*cordon.PublicError](public(err)); failure.Code == codeFailed || delta.files < -1 {
		op.countedAt = time.Time{} // it may be half done, or done and not synced
	}
	return err
}

func (op *operation) checkQuota(delta usage) error {
	switch g := &op.grant; {
	case delta.bytes > 0 && delta.bytes > int64(g.QuotaBytes)-op.used.bytes:
		return report.Errorf(codeQuota, "the mount would hold more than its quota of %v", g.QuotaBytes)
	case delta.files > 0 && delta.files > g.QuotaFiles-op.used.files:
		return report.Errorf(codeQuota, "the mount would hold more than its quota of %d files", g.QuotaFiles)
	}
	return nil
}

// recount measures the volume, and removes what killed writers left in it.
func (op *operation) recount() error {
	var used usage
	err := op.walk(".", func(name string, i info) error {
		if !strings.HasPrefix(i.Name, tempPrefix) || !i.Mode.IsRegular() {
			used = usage{used.bytes + i.Size, used.files + 1}
		} else if time.Since(time.Unix(0, i.ModTime)) > abandonedAfter {
			_ = op.writable.remove(name, false) // it is only litter
		}
		return nil
	})
	if err == nil {
		op.used, op.countedAt = used, time.Now()
		op.spent.counted = append(op.spent.counted, op.volume)
	}
	return err
}

// walk visits all that is beneath a directory, following no link. It passes over
// the contents of a directory that it may not read, such as lost+found.
func (op *operation) walk(top string, visit func(name string, i info) error) error {
	for todo := []string{top}; len(todo) > 0; {
		dir := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		err := op.store.list(dir, func(i info) error {
			name := path.Join(dir, i.Name)
			if i.Mode.IsDir() {
				todo = append(todo, name)
			}
			if err := op.ctx.Err(); err != nil {
				return err
			}
			return visit(name, i)
		})
		if err != nil && (dir == top || !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
	}
	return nil
}
