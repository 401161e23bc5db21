package server_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/cordon/cordon/internal/sandbox"
)

type silentPeer struct{}

func (silentPeer) Owes() bool   { return false }
func (silentPeer) Relies() bool { return false }

// The settings change after a conversation has been admitted, and before it lingers.
func TestAConversationThatBeginsToLingerLetsTheQueueGoOn(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		queued := func() int {
			synctest.Wait()
			status, _ := r.handle.Status()
			return status.Queued
		}
		// With a context that cannot end, it keeps its slot until End.
		talk, err := r.handle.Begin(context.Background(), sandbox.Name{Export: "Add"}, sandbox.Options{Peer: silentPeer{}})
		check(t, err)
		defer talk.End()
		check(t, r.Configure(t.Context(), "p", []byte("{}")))
		r.send()
		before := queued()
		r.run(talk)
		if after := queued(); before != 1 || after != 0 {
			t.Errorf("%d calls waited before it lingered, and %d after", before, after)
		}
	}, "overlap")
}
