package server_test

import (
	"reflect"
	"testing"
	"testing/synctest"

	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/sandbox"
	"github.com/cordon/cordon/internal/server"
)

// A new version is installed a moment before it takes the calls that waited for it.
func TestUninstallAsAnUpgradeEndsServesTheCallsThatWaited(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Error(err)
		}
	}
	pkg, err := compiler.Build(t.Context(), "../test/servertest/testdata/small")
	must(err)
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		host, err := sandbox.NewHost(sandbox.Config{})
		must(err)
		defer host.Close()
		s, err := server.New(host, server.Options{Ceiling: 1 << 30})
		must(err)
		defer func() { must(s.Shutdown(ctx)) }()
		must(s.Install(ctx, "p", pkg, nil))
		handle := s.Handle("p")
		type pair struct{ A, B int }
		entry, err := handle.Link(sandbox.Key{Name: "Add", In: reflect.TypeFor[pair](), Out: reflect.TypeFor[struct{ N int }]()}, nil)
		must(err)

		resume := s.Pause("p")
		go func() {
			call, err := handle.Begin(ctx, sandbox.Name{Export: "Add"}, sandbox.Options{})
			if must(err); err != nil {
				return
			}
			defer call.End()
			sum, err := sandbox.Invoke[pair, struct{ N int }](call, entry, pair{2, 3})
			if must(err); sum.N != 5 {
				t.Error("the sum is", sum)
			}
		}()
		synctest.Wait()
		go func() { must(s.Uninstall(ctx, "p")) }()
		synctest.Wait()
		resume()
		synctest.Wait()
	})
}
