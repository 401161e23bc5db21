package files

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/cordon/cordon/bindings/internal/report"
)

// existing describes what a change would replace, move or remove. A link stays as
// the host made it: moved, it could lead the host's own programs elsewhere. So does a
// read-only file, which the system would let anyone replace who can write to its directory.
func (op *operation) existing(name string) (i info, exists bool, err error) {
	switch i, err = op.writable.lstat(name); {
	case errors.Is(err, fs.ErrNotExist):
		return info{}, false, nil
	case err != nil:
		return info{}, false, err
	case !i.ordinary():
		return info{}, false, errSpecial
	case i.readOnly():
		return info{}, false, errReadOnly
	}
	return i, true, nil
}

func (op *operation) write(name string, data []byte) error {
	size := int64(len(data))
	if size > int64(op.grant.MaxWrite)-op.spent.written {
		return report.Errorf(codeLimit, "the call would write more than its %v", op.grant.MaxWrite)
	}
	old, exists, err := op.existing(name)
	delta := usage{bytes: size - old.Size}
	switch {
	case err != nil:
		return err
	case old.Mode.IsDir():
		return errIsDir
	case !exists:
		delta.files = 1
	}
	return op.apply(delta, func() error {
		op.spent.written += size
		return op.writable.write(name, data)
	})
}

// mkdir with all also makes the parents, and accepts a directory that is there.
func (op *operation) mkdir(name string, all bool) error {
	switch i, err := op.stat(name); {
	case err == nil && all && i.Mode.IsDir():
		return nil
	case err == nil:
		return fs.ErrExist
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	if all && name != "." {
		if err := op.mkdir(path.Dir(name), true); err != nil {
			return err
		}
		if err := op.call.ChargeFuel(changeCost); err != nil {
			return err
		}
	}
	return op.apply(usage{files: 1}, func() error { return op.writable.mkdir(name) })
}

// A tree is a file, or a directory with all that it holds.
type tree struct {
	usage
	isDir          bool
	depth, longest int // of the names in it, beyond that of its top
}

// measure describes a tree that is to be moved or removed, and charges for its entries.
func (op *operation) measure(top string, whole bool) (tree, error) {
	i, exists, err := op.existing(top)
	switch {
	case top == ".":
		return tree{}, errRoot
	case err != nil:
		return tree{}, err
	case !exists:
		return tree{}, fs.ErrNotExist
	}
	t := tree{usage: usage{i.Size, 1}, isDir: i.Mode.IsDir()}
	if !t.isDir || !whole {
		return t, nil
	}
	special, readOnly := false, false
	err = op.walk(top, func(name string, i info) error {
		if !strings.HasPrefix(i.Name, tempPrefix) {
			t.usage = usage{t.bytes + i.Size, t.files + 1}
			t.depth, t.longest = max(t.depth, depth(name)-depth(top)), max(t.longest, len(name)-len(top))
			readOnly = readOnly || i.readOnly()
		}
		special = special || !i.ordinary()
		return op.call.ChargeFuel(entryCost)
	})
	switch {
	case err != nil:
		return tree{}, err
	case special:
		return tree{}, errSpecial
	case readOnly:
		return tree{}, errReadOnly
	}
	return t, nil
}

// rename replaces a file by a file, and nothing else, on every system.
func (op *operation) rename(from, to string) error {
	t, err := op.measure(from, true)
	if err != nil || from == to {
		return err
	}
	old, exists, err := op.existing(to)
	var delta usage
	switch {
	case err != nil:
		return err
	case exists && (t.isDir || old.Mode.IsDir()):
		return fs.ErrExist
	case strings.HasPrefix(to, from+"/"):
		return errIntoSelf
	case depth(to)+t.depth > maxDepth || len(to)+t.longest > maxName:
		return errTooLong
	case exists:
		delta = usage{-old.Size, -1}
	}
	return op.apply(delta, func() error {
		err := op.writable.rename(from, to)
		if _, there, _ := op.existing(from); err == nil && exists && there {
			// Both names were one file, by a link or by their case, so nothing was freed.
			op.used = usage{op.used.bytes - delta.bytes, op.used.files - delta.files}
		}
		return err
	})
}

// remove with all also removes a directory's contents, and accepts a name that is not there.
func (op *operation) remove(name string, all bool) error {
	t, err := op.measure(name, all)
	if all && errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if t.isDir && !all {
		if err := op.sweepEmpty(name); err != nil {
			return err
		}
	}
	return op.apply(usage{-t.bytes, -t.files}, func() error { return op.writable.remove(name, all) })
}

// sweepEmpty makes a directory empty if it looks so to a plugin, or else fails.
func (op *operation) sweepEmpty(dir string) error {
	return op.store.list(dir, func(i info) error {
		if !op.swept(path.Join(dir, i.Name), i) {
			return errNotEmpty
		}
		return nil
	})
}
