//go:build !cordon

package store

import (
	"context"
	"time"

	"github.com/cordon/cordon/internal/kv"
	"github.com/cordon/cordon/kernel/internal/fakestore"
)

// A conn leads to a test's store.
type conn struct{ fake *fakestore.Store }

func connect(ctx context.Context) conn {
	fake, ok := ctx.Value(fakestore.Key{}).(*fakestore.Store)
	if !ok {
		panic("store: in a test there is no store; supply one with kerneltest.WithStore")
	}
	return conn{fake}
}

func (c conn) use(work func(*kv.Space, kv.Limits) *kv.Failure) (f kv.Failure) {
	if failure := c.fake.Use(work); failure != nil {
		f = *failure
	}
	return f
}

func (c conn) get(key string) (value []byte, found bool, f kv.Failure) {
	f = c.use(func(s *kv.Space, l kv.Limits) *kv.Failure {
		value, found = s.Get(key)
		return l.CheckKey(key)
	})
	return value, found, f
}

func (c conn) read(r kv.Range, most int) (page kv.Page, f kv.Failure) {
	f = c.use(func(s *kv.Space, l kv.Limits) *kv.Failure {
		page = s.Read(r, most)
		return l.CheckRange(r)
	})
	return page, f
}

func (c conn) check(since uint64, reads []kv.Read) kv.Failure {
	return c.use(func(s *kv.Space, _ kv.Limits) *kv.Failure { return s.Check(since, reads) })
}

func (c conn) commit(t kv.Transaction) (sum int64, f kv.Failure) {
	f = c.use(func(s *kv.Space, l kv.Limits) (f *kv.Failure) {
		sum, f = s.Commit(t, l)
		return f
	})
	if f.Code != "" {
		sum = 0
	}
	return sum, f
}

func (c conn) now() time.Time { return c.fake.Now() }
