package server_test

import (
	"reflect"
	"testing"
	"testing/synctest"

	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/sandbox"
	"github.com/cordon/cordon/internal/server"
)

// These tests hold the server at moments that its public API passes too quickly. Package servertest has the rest.

// A rig is a server with one plugin, p, which adds numbers.
type rig struct {
	*server.Server
	t      *testing.T
	handle server.Handle
	add    sandbox.Entry
}

type (
	pair struct{ A, B int }
	sum  struct{ N int }
)

// bubble runs a test on a fake clock, with the plugin built under some tags.
func bubble(t *testing.T, test func(*testing.T, *rig), tags ...string) {
	pkg, err := compiler.Build(t.Context(), "../test/servertest/testdata/small", compiler.WithTags(tags...))
	check(t, err)
	synctest.Test(t, func(t *testing.T) {
		host, err := sandbox.NewHost(sandbox.Config{})
		check(t, err)
		defer host.Close()
		s, err := server.New(host, server.Options{Ceiling: 1 << 30})
		check(t, err)
		defer func() { check(t, s.Shutdown(t.Context())) }()
		check(t, s.Install(t.Context(), "p", pkg, nil))
		r := &rig{Server: s, t: t, handle: s.Handle("p")}
		r.add, err = r.handle.Link(sandbox.Key{Name: "Add", In: reflect.TypeFor[pair](), Out: reflect.TypeFor[sum]()}, nil)
		check(t, err)
		test(t, r)
	})
}

// check may be called on any goroutine.
func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

// run completes a call that has begun.
func (r *rig) run(call *sandbox.Call) {
	got, err := sandbox.Invoke[pair, sum](call, r.add, pair{2, 3})
	if err != nil || got.N != 5 {
		r.t.Errorf("got %d and %v, want 5", got.N, err)
	}
}

// send starts a call, and lets it go on until it waits.
func (r *rig) send() {
	go func() {
		call, err := r.handle.Begin(r.t.Context(), sandbox.Name{Export: "Add"}, sandbox.Options{})
		if check(r.t, err); err == nil {
			defer call.End()
			r.run(call)
		}
	}()
	synctest.Wait()
}
