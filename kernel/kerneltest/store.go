//go:build !cordon

package kerneltest

import (
	"context"
	"errors"
	"time"

	"github.com/cordon/cordon/internal/kv"
	"github.com/cordon/cordon/kernel/internal/fakestore"
	"github.com/cordon/cordon/kernel/store"
)

// A Store is what package store uses in a test. It is in memory, and has a host's default
// limits. Its clock, which decides expiry, alarms and store.Now, moves only by [Store.Advance].
type Store struct {
	fake    *fakestore.Store
	ctx     context.Context
	onAlarm func(context.Context, store.Alarm) error
	// rested is the earliest time at which an alarm may ring.
	rested int64
}

// WithStore returns a context with an empty store, whose clock stands at the start of 2030 in UTC.
func WithStore(ctx context.Context) (context.Context, *Store) {
	fake := fakestore.New(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	ctx = context.WithValue(ctx, fakestore.Key{}, fake)
	return ctx, &Store{fake: fake, ctx: ctx}
}

// Now returns the store's time.
func (s *Store) Now() time.Time { return s.fake.Now() }

// SetQuota replaces the quotas, so that a test can meet store.ErrQuota.
func (s *Store) SetQuota(bytes, keys int64) { s.fake.SetQuota(bytes, keys) }

// OnAlarm names the plugin's //cordon:alarm function. It is given the context that [WithStore] returned.
func (s *Store) OnAlarm(handler func(context.Context, store.Alarm) error) { s.onAlarm = handler }

// Advance moves the clock on by d. On the way it stops for each alarm that falls due, and
// rings it as a server would: a second apart at least, and again later if it fails. It returns
// the handler's errors. Functions with a schedule are for the test to call.
func (s *Store) Advance(d time.Duration) error {
	var errs []error
	end := kv.Nanos(s.Now().Add(d))
	for {
		var due int64
		s.use(func(space *kv.Space) { due = space.NextAlarm() })
		if due == 0 || max(due, s.rested) > end {
			break
		}
		if s.onAlarm == nil {
			errs = append(errs, errors.New("kerneltest: an alarm is due, and nothing handles it; call OnAlarm first"))
			break
		}
		s.fake.MoveTo(max(due, s.rested))
		errs = append(errs, s.ring())
	}
	s.fake.MoveTo(end)
	return errors.Join(errs...)
}

func (s *Store) ring() error {
	var alarm kv.Alarm
	var due bool
	s.use(func(space *kv.Space) { alarm, due = space.Ring() })
	if !due {
		return nil
	}
	s.rested = kv.Nanos(s.Now().Add(time.Second))
	err := s.onAlarm(s.ctx, store.Alarm{Name: alarm.Name, Data: alarm.Data, Attempt: alarm.Attempt})
	s.use(func(space *kv.Space) { space.Rung(alarm, err != nil) })
	return err
}

func (s *Store) use(work func(*kv.Space)) {
	_ = s.fake.Use(func(space *kv.Space, _ kv.Limits) *kv.Failure { // it has none
		work(space)
		return nil
	})
}
