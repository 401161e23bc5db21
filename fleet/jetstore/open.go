package jetstore

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

type options struct {
	stream     string
	replicas   int // 0 to suit the servers
	cacheBytes int
}

// An Option changes what [Open] does.
type Option func(*options)

// WithStream names the stream, which also begins its subjects. The default is CORDON_STORE.
func WithStream(name string) Option { return func(o *options) { o.stream = name } }

// WithReplicas sets how many replicas a new stream gets, and the fewest that one which exists may have.
// The default is 3 on a cluster, and 1 on a single server.
func WithReplicas(n int) Option { return func(o *options) { o.replicas = n } }

// WithCacheBytes bounds what the host keeps of the store in memory. The default is 64 MiB.
func WithCacheBytes(n int) Option { return func(o *options) { o.cacheBytes = n } }

// Open opens the store, and makes its stream if there is none. It refuses a stream whose settings could lose data.
//
// The context bounds only the opening. The connection stays the caller's, to close after the store.
// It should reconnect without end: see [nats.MaxReconnects].
func Open(ctx context.Context, nc *nats.Conn, opts ...Option) (*DB, error) {
	o := options{stream: "CORDON_STORE", cacheBytes: 64 << 20}
	for _, opt := range opts {
		opt(&o)
	}
	db, err := open(ctx, nc, o)
	if err != nil {
		return nil, fmt.Errorf("opening the store in stream %q: %w", o.stream, err)
	}
	return db, nil
}

func (o options) check() error {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	switch {
	case o.stream == "" || len(o.stream) > 128 || strings.Trim(o.stream, letters) != "":
		return fmt.Errorf("that is not a stream's name; use 1 to 128 letters, digits, - and _")
	case o.replicas < 0 || o.replicas > 5:
		return fmt.Errorf("a stream cannot have %d replicas; ask for 1 to 5", o.replicas)
	case o.cacheBytes < 0:
		return fmt.Errorf("a cache cannot have %d bytes; give it 0 or more", o.cacheBytes)
	}
	return nil
}

func open(ctx context.Context, nc *nats.Conn, o options) (*DB, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	js, err := jetstream.New(nc)
	if err != nil {
		return nil, err
	}
	info, err := ensureStream(ctx, js, o)
	if err != nil {
		return nil, err
	}
	db := &DB{link: newLink(js, info), cache: newCache(o.cacheBytes), writer: rand.Uint64(), lanes: map[spaceID]*lane{}}
	db.gauge = &gauge{link: db.link, looked: time.Now(), limit: info.Config.MaxBytes, used: int64(info.State.Bytes)}
	if db.turns, err = newTurns(nc, o.stream+".turn", db.writer); err != nil {
		return nil, err
	}
	if db.news, err = newNews(nc, o.stream+".news", db.writer); err != nil {
		db.turns.close()
		return nil, err
	}
	return db, nil
}
