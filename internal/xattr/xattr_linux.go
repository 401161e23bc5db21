package xattr

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const accessList = "system.posix_acl_access"

// ofContent vouch for a file's bytes or give them privileges, so they end with those.
var ofContent = []string{"security.capability", "security.ima", "security.evm"}

func copyAll(to, from int) error {
	names, err := list(from)
	if err != nil {
		return fmt.Errorf("listing extended attributes: %w", err)
	}
	for _, name := range names {
		if name == accessList || slices.Contains(ofContent, name) {
			continue
		}
		if err := copyOne(to, from, name); err != nil {
			return err
		}
	}
	// The list comes last, since it may take away the right to set the others.
	// If the old file has none, the new one may have its directory's default.
	return copyOne(to, from, accessList)
}

// copyOne changes nothing if the two agree, as security labels mostly do, since a change may need a privilege.
func copyOne(to, from int, name string) error {
	want, err := get(from, name)
	if err == nil {
		has, _ := get(to, name) // a change will report the trouble
		switch {
		case want == nil && has != nil:
			err = unix.Fremovexattr(to, name)
		case want != nil && (has == nil || !bytes.Equal(has, want)):
			err = unix.Fsetxattr(to, name, want, 0)
		}
	}
	if err != nil {
		return fmt.Errorf("keeping the extended attribute %s: %w", name, err)
	}
	return nil
}

func list(fd int) ([]string, error) {
	names, err := read(func(b []byte) (int, error) { return unix.Flistxattr(fd, b) })
	return strings.FieldsFunc(string(names), func(r rune) bool { return r == 0 }), err
}

// get returns nil if the file has no such attribute.
func get(fd int, name string) ([]byte, error) {
	return read(func(b []byte) (int, error) { return unix.Fgetxattr(fd, name, b) })
}

// maxSize is Linux's bound on a value, and on a list of names.
const maxSize = 64 << 10

// read makes a call that fills a buffer, and returns nil if there is nothing of the kind.
func read(call func([]byte) (int, error)) ([]byte, error) {
	b := make([]byte, 256)
	n, err := call(b)
	if errors.Is(err, unix.ERANGE) {
		b = make([]byte, maxSize)
		n, err = call(b)
	}
	switch {
	case errors.Is(err, unix.ENODATA), errors.Is(err, unix.ENOTSUP):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return b[:n], nil
}
