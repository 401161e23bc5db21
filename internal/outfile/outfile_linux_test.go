package outfile

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAccessListStaysUnlessPrivate(t *testing.T) {
	const name = "system.posix_acl_access"
	// The owner may read and write, user 1234 may read, and the group nothing. The mode shows 0640.
	list := []byte("\x02\x00\x00\x00" + "\x01\x00\x06\x00\xff\xff\xff\xff" + "\x02\x00\x04\x00\xd2\x04\x00\x00" +
		"\x04\x00\x00\x00\xff\xff\xff\xff" + "\x10\x00\x04\x00\xff\xff\xff\xff" + "\x20\x00\x00\x00\xff\xff\xff\xff")
	path := filepath.Join(t.TempDir(), "f")
	check(t, os.WriteFile(path, nil, 0o600))
	err := unix.Setxattr(path, name, list, 0)
	if errors.Is(err, unix.ENOTSUP) {
		t.Skip(err)
	}
	check(t, err)

	check(t, Write(path, []byte("new")))
	got := make([]byte, len(list))
	if _, err := unix.Getxattr(path, name, got); err != nil || !bytes.Equal(got, list) {
		t.Errorf("the list is %q, %v", got, err)
	}
	check(t, WritePrivate(path, []byte("secret")))
	if _, err := unix.Getxattr(path, name, got); !errors.Is(err, unix.ENODATA) {
		t.Errorf("a private file has the list %q, %v", got, err)
	}
}
