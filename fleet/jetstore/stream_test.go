package jetstore

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cordon/cordon/bindings/store"
)

func wantText(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func TestOpenRefusesAnUnsafeStream(t *testing.T) {
	nc := connect(t, servers(t, 1).URL())
	js := must(jetstream.New(nc))
	for want, edit := range map[string]func(*jetstream.StreamConfig){
		"not a store":               func(c *jetstream.StreamConfig) { c.Metadata = nil },
		"upgrade the host":          func(c *jetstream.StreamConfig) { c.Metadata[formatKey] = "2" },
		"storage to file":           func(c *jetstream.StreamConfig) { c.Storage = jetstream.MemoryStorage },
		"max_age to 0":              func(c *jetstream.StreamConfig) { c.MaxAge = time.Hour },
		"max_msgs to -1":            func(c *jetstream.StreamConfig) { c.MaxMsgs = 1000 },
		"discard to new":            func(c *jetstream.StreamConfig) { c.Discard, c.MaxBytes = jetstream.DiscardOld, 1<<20 },
		"retention to limits":       func(c *jetstream.StreamConfig) { c.Retention = jetstream.InterestPolicy },
		"max_msgs_per_subject to 1": func(c *jetstream.StreamConfig) { c.MaxMsgsPerSubject = 5 },
		"max_msg_size to -1":        func(c *jetstream.StreamConfig) { c.MaxMsgSize = 1000 },
		"allow_atomic to true":      func(c *jetstream.StreamConfig) { c.AllowAtomicPublish = false },
		"allow_msg_ttl to true":     func(c *jetstream.StreamConfig) { c.AllowMsgTTL = false },
		"subjects to":               func(c *jetstream.StreamConfig) { c.Subjects = []string{"S.>"} },
		"persist_mode to default": func(c *jetstream.StreamConfig) {
			c.PersistMode, c.AllowAtomicPublish = jetstream.AsyncPersistMode, false
		},
		"choose another name": func(c *jetstream.StreamConfig) { c.Name = "OTHER" },
	} {
		config := streamConfig("S", 1)
		edit(&config)
		must(js.CreateStream(t.Context(), config))
		_, err := Open(t.Context(), nc, WithStream("S"))
		wantText(t, err, want)
		check(t, js.DeleteStream(t.Context(), config.Name))
	}
	for want, opt := range map[string]Option{
		"not a stream's name": WithStream("a.b"), "ask for 1 to 5": WithReplicas(6), "start as many servers": WithReplicas(3), "0 or more": WithCacheBytes(-1),
	} {
		_, err := Open(t.Context(), nc, opt)
		wantText(t, err, want)
	}
}

func TestOpenOnACluster(t *testing.T) {
	t.Parallel()
	nc := connect(t, servers(t, 3).URL())
	check(t, each(6, func(int) error { // hosts that start together
		db, err := Open(t.Context(), nc, WithStream("NEW"))
		if err != nil {
			return err
		}
		return db.Close()
	}))

	must(raise(t.Context(), openOn(t, nc, WithReplicas(1)), "p", "n"))
	_, err := Open(t.Context(), nc)
	wantText(t, err, "num_replicas to 3")
}

func TestServersThatWillNotDo(t *testing.T) {
	wantText(t, checkServer(leastLevel-1, 1<<20), "2.15 or later")

	_, err := Open(t.Context(), connect(t, servers(t, 1, func(o *server.Options) { o.MaxPayload = 64 << 10 }).URL()))
	wantText(t, err, "max_payload")

	db := openOn(t, connect(t, servers(t, 1, func(o *server.Options) { o.JetStreamLimits.MaxBatchSize = 10 }).URL()))
	wantText(t, put(t.Context(), db, "p", numbered(1000, 100)), "max_batch_size")
}

func TestAFullStreamFailsOnlyWhatDoesNotFit(t *testing.T) {
	db, ctx := openOn(t, connect(t, servers(t, 1).URL())), t.Context()
	config := streamOf(t, db).CachedInfo().Config
	config.MaxBytes = 5 << 19
	must(db.link.js.UpdateStream(ctx, config))
	check(t, put(ctx, db, "p", changes{"k": {1}}))
	if err := put(ctx, db, "p", changes{"k": make([]byte, maxValue)}); !errors.Is(err, store.ErrFull) {
		t.Fatalf("got %v", err)
	}
	// That needs the room which the failed write took.
	eventually(t, func() error { return put(ctx, db, "q", changes{"k": make([]byte, 900<<10)}) })
	if got := must(contents(ctx, db, "p")); len(got["k"]) != 1 {
		t.Errorf("the value has %d bytes", len(got["k"]))
	}
}

// A stream's first sequence is far from 1, which new replicas must follow.
func TestAStreamGainsReplicas(t *testing.T) {
	t.Parallel()
	c, ctx := servers(t, 3), t.Context()
	db := openOn(t, connect(t, c.URL()), WithReplicas(1))
	check(t, put(ctx, db, "p", numbered(200, 100)))
	first, config := leaderOf(t, c, db), streamOf(t, db).CachedInfo().Config
	config.Replicas = 3
	must(db.link.js.UpdateStream(ctx, config))
	eventually(t, func() error {
		peers := streamOf(t, db).CachedInfo().Cluster.Replicas
		if len(peers) < 2 || !peers[0].Current || !peers[1].Current {
			return errors.New("the new replicas are behind")
		}
		return put(ctx, db, "p", changes{"n": {1}})
	})
	other := openOn(t, connect(t, c.NodeURL((first+1)%3)))
	c.Stop(first)
	eventually(t, func() error {
		all, err := contents(ctx, other, "p")
		if err == nil && len(all) != 201 {
			t.Errorf("the space has %d keys", len(all))
		}
		return err
	})
}
