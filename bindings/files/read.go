package files

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/cordon/cordon/bindings/internal/report"
)

// entrySize is what an entry of a directory counts as, besides its name.
const entrySize = 64

func (op *operation) countRead(n int64) error {
	if n > int64(op.grant.MaxRead)-op.spent.read {
		return report.Errorf(codeLimit, "the call would read more than its %v", op.grant.MaxRead)
	}
	op.spent.read += n
	return op.ctx.Err()
}

func (op *operation) stat(name string) (info, error) {
	i, err := op.store.stat(name)
	if err != nil {
		return info{}, err
	} else if !i.ordinary() {
		return info{}, errSpecial
	}
	i.Name = path.Base(name) // the root's own name is the host's
	return i, nil
}

// list leaves out the entries that the plugin could not open.
func (op *operation) list(name string) (entries []info, err error) {
	if dir, err := op.stat(name); err != nil {
		return nil, err
	} else if !dir.Mode.IsDir() {
		return nil, errNotDir
	}
	// A directory's order must not decide the fuel, so a listing that fails is
	// charged only as the bytes that it used up.
	err = op.store.list(name, func(entry info) error {
		if entry.Mode&fs.ModeSymlink != 0 || entry.ordinary() {
			entries = append(entries, entry)
		}
		err := op.countRead(int64(entrySize + len(entry.Name)))
		if err != nil {
			op.spent.read = int64(op.grant.MaxRead)
		}
		return err
	})
	if err == nil {
		err = op.call.ChargeFuel(entryCost * int64(len(entries)))
	}
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry info) bool {
		whole := path.Join(name, entry.Name)
		err := checkName(whole)
		if err == nil && !entry.ordinary() {
			_, err = op.stat(whole)
		}
		return err != nil
	})
	slices.SortFunc(entries, func(a, b info) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

// read returns up to n bytes from an offset, or all from there if n is negative.
func (op *operation) read(name string, offset, n int64) ([]byte, info, error) {
	switch i, err := op.stat(name); {
	case err != nil:
		return nil, info{}, err
	case i.Mode.IsDir():
		return nil, info{}, errIsDir
	case offset < 0:
		return nil, info{}, errOffset
	}
	f, i, err := op.store.open(name)
	if err != nil {
		return nil, info{}, err
	}
	defer f.Close()
	i.Name, offset = path.Base(name), min(offset, i.Size)
	if rest := i.Size - offset; n < 0 || n > rest {
		n = rest
	}
	if err := op.countRead(n); err != nil {
		return nil, info{}, err
	}
	if err := op.call.ReserveMemory(n); err != nil {
		return nil, info{}, err
	}
	if err := op.skip(f, offset); err != nil {
		return nil, info{}, err
	}
	data := make([]byte, n)
	if _, err := io.ReadFull(f, data); err != nil {
		return nil, info{}, err
	}
	if offset+n == i.Size {
		// A zip file checks its sum only at the end.
		if _, err := f.Read(make([]byte, 1)); err != nil && !errors.Is(err, io.EOF) {
			return nil, info{}, err
		}
	}
	return data, i, nil
}

// skip moves to an offset. In a compressed file that takes work, which is charged.
func (op *operation) skip(f io.Reader, offset int64) error {
	if s, ok := f.(io.Seeker); ok {
		_, err := s.Seek(offset, io.SeekStart)
		return err
	}
	err := op.call.ChargeFuel(offset)
	for piece := int64(1 << 20); offset > 0 && err == nil; offset -= piece {
		if _, err = io.CopyN(io.Discard, f, min(piece, offset)); err == nil {
			err = op.ctx.Err()
		}
	}
	return err
}
