package server_test

import (
	"context"
	"reflect"
	"testing"
	"testing/synctest"

	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/sandbox"
	"github.com/cordon/cordon/internal/server"
)

type silentPeer struct{}

func (silentPeer) Owes() bool   { return false }
func (silentPeer) Relies() bool { return false }

// The settings change after a conversation has been admitted, and before it lingers.
func TestAConversationThatBeginsToLingerLetsTheQueueGoOn(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Error(err)
		}
	}
	pkg, err := compiler.Build(t.Context(), "../test/servertest/testdata/small", compiler.WithTags("overlap"))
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
		queued := func() int {
			synctest.Wait()
			status, _ := handle.Status()
			return status.Queued
		}

		// With a context that cannot end, it keeps its slot until End.
		talk, err := handle.Begin(context.Background(), sandbox.Name{Export: "Add"}, sandbox.Options{Peer: silentPeer{}})
		must(err)
		defer talk.End()
		must(s.Configure(ctx, "p", []byte("{}")))
		go func() {
			call, err := handle.Begin(ctx, sandbox.Name{Export: "Add"}, sandbox.Options{})
			if must(err); err == nil {
				call.End()
			}
		}()
		before := queued()
		_, err = sandbox.Invoke[pair, struct{ N int }](talk, entry, pair{2, 3})
		must(err)
		if after := queued(); before != 1 || after != 0 {
			t.Errorf("%d calls waited before it lingered, and %d after", before, after)
		}
	})
}
