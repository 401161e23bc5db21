// Package store keeps a plugin's data beyond its instances, its versions and its host's process.
//
//	hits, err := store.Add(ctx, "hits/"+user, 1, store.TTL(time.Minute))
//
//	err = store.Update(ctx, func(tx *store.Tx) error {
//		if left, err := tx.Add("coins/"+from, -price); err != nil || left < 0 {
//			return cmp.Or(err, errTooPoor)
//		}
//		_, err := tx.Add("coins/"+to, price)
//		return err
//	})
//
// A key is any bytes but none, and a value is any bytes. Each function is a transaction of its
// own, and a write that has returned is durable. Reading needs the capability store.read, and
// writing needs store.write. In a plugin whose calls overlap, others run while a write waits
// for the disk, so the policy must also allow async bindings.
//
// An operation goes on although its context has ended, so that a plugin can save after its
// caller has left. In a test, the context must come from kerneltest.WithStore.
package store

import (
	"bytes"
	"context"
	"iter"
	"time"

	"github.com/cordon/cordon/internal/kv"
	"github.com/cordon/cordon/kernel"
)

// errors.Is finds these in the errors of this package. After each but the last, nothing has been written.
var (
	// ErrLimit is for a key, a value or a transaction that is too large.
	ErrLimit error = &kernel.Error{Code: kv.Limit, Message: "too large for the store"}
	// ErrQuota says that the plugin's data has no room for the change.
	ErrQuota error = &kernel.Error{Code: kv.Quota, Message: "the store's quota is used up"}
	// ErrInvalid is for an empty key, a counter that is not one, or a misused [Tx].
	ErrInvalid error = &kernel.Error{Code: kv.Invalid, Message: "not valid for the store"}
	// ErrConflict says that others changed what a transaction read. See [Update].
	ErrConflict error = &kernel.Error{Code: kv.Conflict, Message: "the transaction met others"}
	// ErrDenied says that the host gave the plugin no name, and so no data.
	ErrDenied error = &kernel.Error{Code: kv.Denied, Message: "denied"}
	// ErrFailed is the host's own fault, such as a full disk. A write is then whole or absent.
	ErrFailed error = &kernel.Error{Code: kv.Failed, Message: "the store failed"}
)

func asError(f *kv.Failure) error {
	if f == nil || f.Code == "" {
		return nil
	}
	return &kernel.Error{Code: f.Code, Message: "store: " + f.Message}
}

// An Option changes a write.
type Option struct{ ttl int64 }

// TTL makes an entry expire after d, by the host's clock. With none that is above zero, it has expired already.
func TTL(d time.Duration) Option {
	if d <= 0 {
		d = -1
	}
	return Option{int64(d)}
}

func ttlOf(opts []Option) (ttl int64) {
	for _, opt := range opts {
		if opt.ttl != 0 {
			ttl = opt.ttl
		}
	}
	return ttl
}

// Get returns the value of a key, and whether there is one.
func Get(ctx context.Context, key string) (value []byte, found bool, err error) {
	if f := kv.Greatest().CheckKey(key); f != nil {
		return nil, false, asError(f)
	}
	value, found, f := connect(ctx).get(key)
	if found && value == nil {
		value = []byte{}
	}
	return value, found, asError(&f)
}

// Put sets the value of a key. Without [TTL] it never expires, whatever the old one would have done.
func Put(ctx context.Context, key string, value []byte, opts ...Option) error {
	_, err := write(ctx, kv.Write{Op: kv.OpPut, Key: key, Value: value, Time: ttlOf(opts)})
	return err
}

// Delete removes a key, if it exists.
func Delete(ctx context.Context, key string) error {
	_, err := write(ctx, kv.Write{Op: kv.OpDelete, Key: key})
	return err
}

// Add adds n to a counter and returns the sum. It never conflicts, and needs only store.write.
// A counter is a number in decimal, and zero while its key is missing. [TTL] counts
// only when that makes the key, so a counter with one is a fixed window.
func Add(ctx context.Context, key string, n int64, opts ...Option) (int64, error) {
	return write(ctx, kv.Write{Op: kv.OpAdd, Key: key, Delta: n, Time: ttlOf(opts)})
}

func write(ctx context.Context, w kv.Write) (sum int64, err error) {
	return commit(connect(ctx), kv.Transaction{Writes: []kv.Write{w}})
}

func commit(c conn, t kv.Transaction) (sum int64, err error) {
	if f := kv.Greatest().Check(t); f != nil {
		return 0, asError(f)
	}
	sum, f := c.commit(t)
	return sum, asError(&f)
}

// CompareAndSwap is [Put] if the key has the value old, and reports whether it had.
// A nil old asks that the key be missing, and an empty one that its value be empty.
func CompareAndSwap(ctx context.Context, key string, old, value []byte, opts ...Option) (swapped bool, err error) {
	err = Update(ctx, func(tx *Tx) error {
		current, found, err := tx.Get(key)
		if swapped = found == (old != nil) && bytes.Equal(current, old); err != nil || !swapped {
			return err
		}
		return tx.Put(key, value, opts...)
	})
	return swapped && err == nil, err
}

// An Entry is a key and its value.
type Entry struct {
	Key   string
	Value []byte
}

// List yields the entries whose keys begin with prefix, in the order of their bytes. An error
// is the last that it yields. It fetches them in pages, so use [View] to see all of one moment.
func List(ctx context.Context, prefix string) iter.Seq2[Entry, error] {
	return ListAfter(ctx, prefix, "")
}

// ListAfter is [List] for the keys that come after one, such as the last of an earlier listing.
func ListAfter(ctx context.Context, prefix, after string) iter.Seq2[Entry, error] {
	return list(prefix, after, func(r kv.Range, most int) (kv.Page, error) {
		page, f := connect(ctx).read(r, most)
		return page, asError(&f)
	})
}

// list begins with small pages, since a caller often wants only the first few.
func list(prefix, after string, read func(r kv.Range, most int) (kv.Page, error)) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for _, key := range []string{prefix, after} {
			if f := kv.Greatest().CheckPrefix(key); f != nil {
				yield(Entry{}, asError(f))
				return
			}
		}
		r := kv.Prefix(prefix)
		r.From = max(r.From, after+"\x00")
		if after == "" {
			r.From = prefix
		}
		for most := 16; ; most = min(4*most, 1024) {
			page, err := read(r, most)
			if err != nil {
				yield(Entry{}, err)
				return
			}
			for _, item := range page.Items {
				if !yield(Entry(item), nil) {
					return
				}
			}
			if r.From = page.Next; r.From == "" {
				return
			}
		}
	}
}

// Now is [time.Now], or in a test the time of its store. It needs the capability time.now.
func Now(ctx context.Context) time.Time { return connect(ctx).now() }
