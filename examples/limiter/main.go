// Limiter serves a rate limiter from a pool of instances, while it upgrades the plugin and makes it panic.
// The count stays exact, since it is in a store. Give it a file to see that last from one run to the next:
//
//	go run ./examples/limiter [-store FILE] [-limit N] [-v]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	_ "time/tzdata" // for the plugin's schedule, on a machine that has no zones

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/clock"
	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/bindings/store/bolt"
	"github.com/cordon/cordon/compiler"
)

const callers, upgrades, panics = 8, 200, 50

var (
	path    = flag.String("store", "", "the store's `file` (default: a temporary one)")
	pkgPath = flag.String("package", "", "the plugin's package `file` (default: build it)")
	limit   = flag.Int("limit", 1000, "the requests to allow in an hour")
	verbose = flag.Bool("v", false, "print a line for each request that is allowed")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	pkg, err := obtain(ctx)
	if err != nil {
		return err
	}
	if *path == "" {
		dir, err := os.MkdirTemp("", "limiter")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		*path = filepath.Join(dir, "plugins.db")
	}
	db, err := bolt.Open(*path)
	if err != nil {
		return err
	}
	data := store.New(db)
	defer data.Close()

	host, err := cordon.NewHost(cordon.WithBindings(slices.Concat(data.Bindings(), clock.Bindings())...))
	if err != nil {
		return err
	}
	defer host.Close()
	policy := cordon.NewPolicy().
		Grant("store.*", cordon.HostStateRead|cordon.HostStateWrite).
		Grant(cordon.ScheduleRun, cordon.Time).
		Grant("time.now", cordon.Time)
	server, err := cordon.NewServer(host, policy, cordon.WithScheduler(data), cordon.WithInstallDefaults(
		cordon.WithPooledInstances(4),
		cordon.WithSettings(fmt.Appendf(nil, `{"limit": %d, "window": "1h"}`, *limit)),
		cordon.WithQuarantine(panics+1, time.Second, time.Minute),
	))
	if err != nil {
		return err
	}
	defer server.Shutdown(ctx) //nolint:errcheck // it fails only if ctx ends
	if err := server.Install(ctx, "limiter", pkg); err != nil {
		return err
	}
	return exercise(ctx, server, pkg)
}

func obtain(ctx context.Context) ([]byte, error) {
	if *pkgPath != "" {
		return os.ReadFile(*pkgPath)
	}
	return compiler.Build(ctx, "./examples/limiter/plugin")
}

// exercise makes requests until the limit is met, and meanwhile does its worst.
func exercise(ctx context.Context, server *cordon.Server, pkg []byte) error {
	limiter := server.Plugin("limiter")
	var allowed atomic.Int64
	var work sync.WaitGroup
	for range callers {
		work.Go(func() {
			for {
				var ok bool
				if _, err := limiter.Call(ctx, "Allow", "ada", cordon.WithResults(&ok)); err != nil {
					log.Fatal(err)
				}
				if !ok {
					return
				}
				allowed.Add(1)
				if *verbose {
					fmt.Println("allowed")
				}
			}
		})
	}
	for i := range upgrades {
		if err := server.Install(ctx, "limiter", pkg); err != nil {
			return err
		}
		if i%(upgrades/panics) == 0 {
			if _, err := limiter.Call(ctx, "Allow", ""); cordon.CodeOf(err) != cordon.ErrKernelPanic {
				return fmt.Errorf("the plugin was to panic, and gave %w", err)
			}
		}
	}
	work.Wait()
	var total int64
	if _, err := limiter.Call(ctx, "Allowed", cordon.WithResults(&total)); err != nil {
		return err
	}
	fmt.Printf("through %d upgrades and %d panics, %d requests were allowed; the store has counted %d\n", upgrades, panics, allowed.Load(), total)
	return nil
}
