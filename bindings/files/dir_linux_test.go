package files

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

const accessList, defaultList = "system.posix_acl_access", "system.posix_acl_default"

// listFor returns, in Linux's form, a list by which the owner and one other user may read and write, and the group nothing.
func listFor(user uint32) []byte {
	type entry struct {
		Tag, Rights uint16
		ID          uint32
	}
	const none = ^uint32(0)
	list, _ := binary.Append([]byte{2, 0, 0, 0}, binary.LittleEndian, []entry{{1, 6, none}, {2, 6, user}, {4, 0, none}, {16, 6, none}, {32, 0, none}})
	return list
}

func setAttribute(t *testing.T, path, name string, value []byte) {
	t.Helper()
	if err := unix.Setxattr(path, name, value, 0); errors.Is(err, unix.ENOTSUP) || errors.Is(err, unix.EPERM) {
		t.Skipf("cannot set %s here: %v", name, err)
	} else if err != nil {
		t.Fatal(err)
	}
}

func TestReplacedFileKeepsItsAttributes(t *testing.T) {
	changes := map[string]func(*dirStore) error{
		"write":  func(s *dirStore) error { return s.write("f", []byte("new")) },
		"rename": func(s *dirStore) error { return errors.Join(s.write("g", []byte("new")), s.rename("g", "f")) },
	}
	// Revision 2 of a file's capabilities, with one permitted.
	privilege := append([]byte{0, 0, 0, 2, 0, 4, 0, 0}, make([]byte, 12)...)
	for name, c := range map[string]struct{ kept, lost map[string][]byte }{
		"a list":    {kept: map[string][]byte{accessList: listFor(1234)}},
		"no list":   {},
		"user data": {kept: map[string][]byte{"user.empty": {}, "user.long": []byte(strings.Repeat("x", 1000))}},
		"privilege": {lost: map[string][]byte{"security.capability": privilege}},
	} {
		for how, change := range changes {
			t.Run(name+"/"+how, func(t *testing.T) {
				dir := t.TempDir()
				path := filepath.Join(dir, "f")
				if err := os.WriteFile(path, []byte("old"), 0o640); err != nil {
					t.Fatal(err)
				}
				for _, attributes := range []map[string][]byte{c.kept, c.lost} {
					for name, value := range attributes {
						setAttribute(t, path, name, value)
					}
				}
				// New files would let in a user whom this one keeps out.
				setAttribute(t, dir, defaultList, listFor(4321))
				if err := change(openDir(t, dir)); err != nil {
					t.Fatal(err)
				}
				got := map[string][]byte{}
				for _, name := range []string{accessList, "user.empty", "user.long", "security.capability"} {
					value := make([]byte, 2000)
					if n, err := unix.Getxattr(path, name, value); err == nil {
						got[name] = value[:n]
					}
				}
				if text, _ := os.ReadFile(path); string(text) != "new" || !maps.EqualFunc(got, c.kept, bytes.Equal) {
					t.Errorf("the file holds %q and has %q, want %q", text, got, c.kept)
				}
			})
		}
	}
}
