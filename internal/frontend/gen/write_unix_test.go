//go:build unix

package gen

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestFailedWriteSparesTheOldGlue(t *testing.T) {
	path := filepath.Join(t.TempDir(), FileName)
	if err := os.WriteFile(path, []byte(header), 0o666); err != nil {
		t.Fatal(err)
	}
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		t.Fatal(err)
	}
	// The limit is high enough to spare the files of the test's own process.
	const most = 4 << 20
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: most, Max: limit.Max}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit) })
	err := File{path, make([]byte, 2*most)}.Write()
	if got, _ := os.ReadFile(path); err == nil || string(got) != header {
		t.Errorf("got %v, and a file of %d bytes", err, len(got))
	}
}
