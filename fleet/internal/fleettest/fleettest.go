// Package fleettest has what the tests of the fleet and of its command share.
package fleettest

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"path/filepath"
	"reflect"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/fleet/embedded"
	"github.com/cordon/cordon/fleet/internal/fleettest/contract"
)

// Patience is how long a test waits for anything.
const Patience = 2 * time.Minute

var (
	// Key signs what [Package] returns.
	Key       = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{7}, ed25519.SeedSize))
	PublicKey = Key.Public().(ed25519.PublicKey)
	// Topic is the one that the plugin handles, and Policy lets it.
	Topic  = cordon.Topic{ID: "contract.Note", Capability: "test.note.read", Event: reflect.TypeFor[contract.Note]()}
	Policy = cordon.NewPolicy().Grant(Topic.Capability, cordon.HostStateRead).WithWallTime(Patience)
)

var builds = map[string]func() ([]byte, error){
	"v1": builder("plugin", "v1"), "v2": builder("plugin", "v2"), "greeter": builder("greeter", "v1"), "starter": builder("starter", "v1"),
}

func builder(dir, tag string) func() ([]byte, error) {
	_, file, _, _ := runtime.Caller(0)
	return sync.OnceValues(func() ([]byte, error) {
		return compiler.Build(context.Background(), filepath.Join(filepath.Dir(file), "testdata", dir), compiler.WithTags(tag))
	})
}

// Unsigned returns the version v1 or v2 of testdata/plugin.
func Unsigned(t testing.TB, version string) []byte {
	t.Helper()
	pkg, err := builds[version]()
	Check(t, err)
	return pkg
}

// Package is [Unsigned], signed with [Key].
func Package(t testing.TB, version string) []byte {
	t.Helper()
	pkg, err := cordon.Sign(Unsigned(t, version), Key)
	Check(t, err)
	return pkg
}

// Greeter returns testdata/greeter, unsigned.
func Greeter(t testing.TB) []byte { return Unsigned(t, "greeter") }

// Check ends the test if there is an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Start starts NATS for the length of a test.
func Start(t testing.TB, config embedded.Config) *embedded.Cluster {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	configure := config.Configure
	config.Dir, config.Configure = t.TempDir(), func(o *server.Options) {
		o.SyncAlways = false // no test cuts the power
		if configure != nil {
			configure(o)
		}
	}
	c, err := embedded.Start(ctx, config)
	Check(t, err)
	t.Cleanup(c.Close)
	return c
}

// Eventually waits until a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > Patience {
			t.Fatalf("it never came to pass that %s", what)
		}
	}
}
