package compattest

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/store"
	storefile "github.com/cordon/cordon/bindings/store/bolt"
	"github.com/cordon/cordon/compiler"
)

// The file is a backup of a server that had installed the package as "saver", and called Fill, in 2000.
func TestStoreFormat1(t *testing.T) {
	const dir = "testdata/store1/"
	for _, pkg := range [][]byte{must(os.ReadFile(dir + "saver.cordon"))(t), must(compiler.Build(t.Context(), dir+"saver.go"))(t)} {
		synctest.Test(t, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "data.db")
			equal(t, os.WriteFile(path, must(os.ReadFile(dir+"data.db"))(t), 0o600), nil)
			data := store.New(must(storefile.Open(path))(t))
			defer data.Close()
			host := must(cordon.NewHost(cordon.WithBindings(data.Bindings()...)))(t)
			defer host.Close()
			server := must(cordon.NewServer(host, cordon.NewPolicy().Grant("*", cordon.AllEffects), cordon.WithScheduler(data)))(t)
			time.Sleep(2 * time.Hour)
			equal(t, server.Install(t.Context(), "saver", pkg), nil)
			time.Sleep(time.Minute)

			var count int64
			var text string
			var keys []string
			must(server.Plugin("saver").Call(t.Context(), "Use", cordon.WithResults(&count, &text, &keys)))(t)
			equal(t, []any{count, text, keys}, []any{int64(42), "kept", []string{"\x00\xff", "count", "hourly", "mortal", "rang due", "text"}})
			far := store.Alarm{Name: "far", Data: []byte{}, Due: time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)}
			equal(t, must(data.Export(t.Context(), "saver"))(t).Alarms, []store.Alarm{far})
			equal(t, server.Shutdown(t.Context()), nil)
		})
	}
}
