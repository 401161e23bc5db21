// Gateway serves an API to two tenants on loopback. Each has a plugin of its own in front,
// which checks its tokens and keeps its rate limit, and is upgraded under traffic.
//
//	go run ./examples/gateway
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/clock"
	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/bindings/store/bolt"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/cordonhttp"
)

const source, rules = "./examples/gateway/plugin", "@crypto"

// A tenant is a customer of the gateway. Its exported fields are its plugin's settings.
type tenant struct {
	name   string
	Key    []byte `json:"key"`
	Limit  int    `json:"limit"`
	Window string `json:"window"`
}

func newTenant(name string, limit int) tenant {
	key := make([]byte, 32)
	rand.Read(key)
	return tenant{name, key, limit, "1h"}
}

func main() {
	log.SetFlags(0)
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	v1, err := compiler.Build(ctx, source, compiler.WithRules(rules))
	if err != nil {
		return err
	}
	v2, err := compiler.Build(ctx, source, compiler.WithRules(rules), compiler.WithTags("v2"))
	if err != nil {
		return err
	}

	dir, err := os.MkdirTemp("", "gateway")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	db, err := bolt.Open(filepath.Join(dir, "plugins.db"))
	if err != nil {
		return err
	}
	data := store.New(db)
	defer data.Close()

	host, err := cordon.NewHost(cordon.WithRules(rules), cordon.WithBindings(slices.Concat(cordonhttp.Bindings(), data.Bindings(), clock.Bindings())...))
	if err != nil {
		return err
	}
	defer host.Close()
	policy := cordonhttp.Grant(cordon.NewPolicy()).
		Grant("store.*", cordon.HostStateRead|cordon.HostStateWrite).
		Grant("time.now", cordon.Time)
	server, err := cordon.NewServer(host, policy)
	if err != nil {
		return err
	}
	defer server.Shutdown(ctx) //nolint:errcheck // it fails only if ctx ends

	// The host chooses the tenant. A plugin sees only that one's requests, key and counts.
	acme, globex := newTenant("acme", 200), newTenant("globex", 120)
	mux := http.NewServeMux()
	for _, t := range []tenant{acme, globex} {
		settings, err := json.Marshal(t)
		if err != nil {
			return err
		}
		if err := server.Install(ctx, t.name, v1, cordon.WithSettings(settings)); err != nil {
			return err
		}
		guard := cordonhttp.Middleware(server.Plugin(t.name), cordonhttp.WithHiddenHeaders("Cookie"), cordonhttp.WithoutBodies())
		mux.Handle("/"+t.name+"/", guard(api(t.name)))
	}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	gateway := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go gateway.Serve(listener) //nolint:errcheck // the clients would report a failure
	defer gateway.Close()

	return exercise("http://"+listener.Addr().String(), acme, globex, func(t tenant) error {
		return server.Install(ctx, t.name, v2) // it keeps its settings
	})
}

// api is what the gateway guards.
func api(tenant string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprintf(w, "the orders of %s at %s\n", r.Header.Get("X-User"), tenant)
	})
}
