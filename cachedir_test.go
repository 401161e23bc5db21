//go:build unix

package cordon_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/cordon/cordon"
)

func TestCacheDirOutlivesItsHost(t *testing.T) {
	dir := t.TempDir()
	check(t, os.Chmod(dir, 0o700)) // whatever the umask
	dir = filepath.Join(dir, "cache")
	restart := func() (compilations, restored int64) {
		host := newHost(t, cordon.WithCacheDir(dir), cordon.WithBackend(cordon.BackendWazero))
		plugin, err := host.Load(t.Context(), built("compute"), cordon.Policy{})
		check(t, err)
		equal[any](t, call(t, instantiate(t, plugin), "Fib", 20)[0], 6765)
		stats := host.CacheStats()
		return stats.Compilations, stats.Restored
	}
	for range 2 {
		for want := range int64(2) {
			compilations, restored := restart()
			equal(t, [2]int64{compilations, restored}, [2]int64{1 - want, want})
		}
		entries, err := filepath.Glob(filepath.Join(dir, "*.code"))
		check(t, err)
		equal(t, len(entries), 1)
		check(t, os.Truncate(entries[0], 200))
	}

	check(t, os.Chmod(dir, 0o777))
	_, err := cordon.NewHost(cordon.WithCacheDir(dir))
	wantError(t, err, cordon.ErrHostConfig, "other users can write")
}
