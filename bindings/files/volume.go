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

// recountAfter is how long a count is trusted, though others may change a directory.
const recountAfter = time.Minute

// A volume is the account of one quota.
type volume struct {
	turn      chan struct{} // holds a value during a change, and guards the rest
	tree      writableStore // that of the last change, and so of the count
	used      usage
	countedAt time.Time // zero if used is not known
	triedAt   time.Time // of the last count, even if it failed
}

type usage struct{ bytes, files int64 }

func newVolume() *volume { return &volume{turn: make(chan struct{}, 1)} }

// exclusively makes a change while no other is made to the volume.
func (op *operation) exclusively(change func() error) error {
	select {
	case op.turn <- struct{}{}:
		defer func() { <-op.turn }()
		if !op.writable.same(op.tree) {
			op.tree, op.countedAt, op.triedAt = op.writable, time.Time{}, time.Time{}
		}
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
	} else if time.Since(op.triedAt) > recountAfter {
		// This is only for the sweep. If it fails, the next change that adds will count again, and say why.
		_ = op.recount()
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
	op.countedAt, op.triedAt = time.Time{}, time.Now()
	err := op.walk(".", func(name string, i info) error {
		if !op.swept(name, i) {
			used = usage{used.bytes + i.Size, used.files + 1}
		}
		return nil
	})
	if err != nil {
		return &cordon.PublicError{
			Code: codeFailed, Cause: err,
			Message: "the host cannot count the mount for its quota; it must be able to read every directory there",
		}
	}
	op.used, op.countedAt = used, time.Now()
	op.spent.counted = append(op.spent.counted, op.volume)
	return nil
}

// swept removes a file if a killed writer left it, and reports whether it did.
func (op *operation) swept(name string, i info) bool {
	return strings.HasPrefix(i.Name, tempPrefix) && i.Mode.IsRegular() && op.writable.sweep(name)
}

// walk visits all that is beneath a directory, following no link.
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
		if err != nil && (dir == top || !op.holdsNothing(dir, err)) {
			return err
		}
	}
	return nil
}

// holdsNothing reports whether a directory that could not be listed has nothing of
// the mount's: it has just been removed, or is the file system's own and closed to the host.
func (op *operation) holdsNothing(dir string, listErr error) bool {
	if dir == "lost+found" && errors.Is(listErr, fs.ErrPermission) {
		return true
	}
	_, err := op.writable.lstat(dir)
	return errors.Is(err, fs.ErrNotExist)
}
