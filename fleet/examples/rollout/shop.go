package main

import (
	"context"
	"crypto/ed25519"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/fleet"
	"github.com/cordon/cordon/fleet/jetstore"
)

// A shop is one host. It shares nothing with the others but NATS, and would usually be a process of its own.
type shop struct {
	name    string
	member  *fleet.Member
	sold    atomic.Int64
	closers []func()
}

func openShop(ctx context.Context, name, url string, key ed25519.PublicKey) (*shop, error) {
	s := &shop{name: name}
	if err := s.open(ctx, url, key); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *shop) open(ctx context.Context, url string, key ed25519.PublicKey) error {
	nc, err := fleet.Connect(url)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, nc.Close)
	db, err := jetstore.Open(ctx, nc)
	if err != nil {
		return err
	}
	data := store.New(db)
	s.closers = append(s.closers, func() { data.Close() })
	host, err := cordon.NewHost(cordon.WithBindings(data.Bindings()...), cordon.WithTrustedKeys(key))
	if err != nil {
		return err
	}
	s.closers = append(s.closers, func() { host.Close() })

	f, err := fleet.New(nc)
	if err != nil {
		return err
	}
	policy := cordon.NewPolicy().Grant("store.*", cordon.HostStateRead|cordon.HostStateWrite).WithWallTime(time.Minute)
	if s.member, err = f.Join(s.name, host, policy); err != nil {
		return err
	}
	s.closers = append(s.closers, func() { _ = s.member.Shutdown(ctx) })
	return s.member.Ready(ctx)
}

func (s *shop) close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}

func (s *shop) sell(ctx context.Context, seats int) (cents int, err error) {
	_, err = s.member.Server().Plugin("tickets").Call(ctx, "Sell", seats, cordon.WithResults(new(int64), &cents))
	if err == nil {
		s.sold.Add(1)
	}
	return cents, err
}

// sell brings each shop customers until stop is called.
func sell(ctx context.Context, shops []*shop) (stop func()) {
	var customers sync.WaitGroup
	var closed atomic.Bool
	for _, s := range shops {
		customers.Go(func() {
			for i := 0; !closed.Load(); i++ {
				_, _ = s.sell(ctx, 1+i%4) // the server counts the failures
				time.Sleep(5 * time.Millisecond)
			}
		})
	}
	return func() {
		closed.Store(true)
		customers.Wait()
	}
}
