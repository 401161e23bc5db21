package containtest

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/cordon/cordon"
)

// A limit on the size of files fails writes as a full disk does, and needs no privilege.
func TestFullDiskCostsOnlyTheCache(t *testing.T) {
	if !inWazeroChild(t) {
		return
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var usual syscall.Rlimit
	check(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	setRoom := func(bytes uint64) {
		check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: bytes, Max: usual.Max}))
	}
	defer setRoom(usual.Cur)
	parent := t.TempDir()
	check(os.Chmod(parent, 0o700))
	start := func() *cordon.Host {
		t.Helper()
		host, err := cordon.NewHost(cordon.WithCacheDir(filepath.Join(parent, "cache")), cordon.WithCacheSize(0), cordon.WithBackend(cordon.BackendWazero))
		check(err)
		t.Cleanup(func() { _ = host.Close() })
		return host
	}
	pkg := encode(t, function("store p x\n"))
	load := func(host *cordon.Host, when string, wantRestored bool) {
		t.Helper()
		before := host.CacheStats().Restored
		plugin, err := host.Load(t.Context(), pkg, cordon.NewPolicy())
		check(err)
		check(plugin.Close())
		if restored := host.CacheStats().Restored > before; restored != wantRestored {
			t.Errorf("%s: restored is %t", when, restored)
		}
	}

	setRoom(0)
	host := start()
	load(host, "with no room for the secret", false)
	setRoom(64)
	load(host, "with no room for the code", false)
	setRoom(usual.Cur)
	load(host, "once there is room", false)
	load(host, "again", true)
	setRoom(0)
	load(host, "full again", false)
	load(start(), "after a restart, still full", false)
	setRoom(usual.Cur)
	load(start(), "with room again", true)
}
