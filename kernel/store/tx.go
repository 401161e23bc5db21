package store

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon/cordon/internal/kv"
)

const maxAttempts = 1000

// Update runs fn, and then applies all of its writes in one step, or none if it fails or panics.
// It is serializable among all the instances and versions of the plugin.
//
// It takes no lock. If another has changed what fn read, fn runs again, so it should have no
// other effects. It never sees half of another transaction: a read that would show that fails
// with [ErrConflict], and fn then runs again whatever it does. After 1,000 runs Update gives up
// with that error. It needs store.read and store.write.
func Update(ctx context.Context, fn func(tx *Tx) error) error {
	return transact(connect(ctx), fn, func(tx *Tx) error {
		if len(tx.t.Writes) == 0 {
			return nil
		}
		_, err := commit(tx.conn, tx.t)
		return err
	})
}

// View is [Update] for a function that only reads. It needs only store.read.
func View(ctx context.Context, fn func(tx *Tx) error) error {
	return transact(connect(ctx), fn, nil)
}

// transact ends each run of fn with finish, which is nil if there may be no writes.
func transact(c conn, fn, finish func(*Tx) error) (err error) {
	for range maxAttempts {
		tx := &Tx{conn: c, writable: finish != nil}
		err = tx.run(fn)
		switch {
		case errors.Is(tx.failure, ErrConflict):
			err = tx.failure
		case err != nil:
			return err
		case tx.failure != nil || finish == nil:
			return tx.failure
		default:
			if err = finish(tx); !errors.Is(err, ErrConflict) {
				return err
			}
		}
	}
	return err
}

// A Tx is a transaction, for one goroutine until its function returns. It sees its own
// writes. After any of its methods has failed, the others do too, and nothing is written.
type Tx struct {
	conn            conn
	t               kv.Transaction
	writable, ended bool
	failure         error
	// written has the index in Writes of each key and name, and keys has the former, in order if sorted.
	written map[target]int
	keys    []string
	sorted  bool
	// seen has its reads. mortal says that something in them will expire, and gaps that they have room for a new key.
	seen         map[kv.Read]bool
	mortal, gaps bool
}

type target struct {
	key   string
	alarm bool
}

func (tx *Tx) run(fn func(*Tx) error) error {
	defer func() {
		tx.ended = true
		if errors.Is(tx.failure, ErrConflict) {
			_ = recover() // it went on without what it asked for
		}
	}()
	return fn(tx)
}

// fail keeps the first failure, and returns it.
func (tx *Tx) fail(f *kv.Failure) error {
	if tx.failure == nil && tx.ended {
		return asError(&kv.Failure{Code: kv.Invalid, Message: "the transaction has ended; use it only within its function"})
	}
	if tx.failure == nil {
		tx.failure = asError(f)
	}
	return tx.failure
}

// fetch reads a page that agrees with all before it, and notes it for the commit.
func (tx *Tx) fetch(r kv.Range, most int) (kv.Page, error) {
	if err := tx.fail(nil); err != nil {
		return kv.Page{}, err
	}
	page, f := tx.conn.read(r, most)
	if err := tx.fail(&f); err != nil {
		return kv.Page{}, err
	}
	newer := page.Changed > tx.t.Since || page.Lapsed && (tx.mortal || page.Revision != tx.t.Since)
	if len(tx.t.Reads) == 0 || newer {
		f = tx.recheck()
		tx.t.Since = page.Revision
	}
	gaps := tx.gaps
	tx.note(r, page)
	// A key may have been in a gap when the page was read, and gone by that check. So check all at one moment.
	if f.Code == "" && newer && gaps {
		f = tx.recheck()
	}
	if err := tx.fail(&f); err != nil {
		return kv.Page{}, err
	}
	return page, nil
}

// note adds the part of a range that a page covers to the reads.
func (tx *Tx) note(r kv.Range, page kv.Page) {
	tx.mortal = tx.mortal || page.Mortal
	tx.gaps = tx.gaps || len(page.Items) == 0 || !r.IsPoint()
	if page.Next != "" {
		r.To = page.Next
	}
	if tx.seen == nil {
		tx.seen = map[kv.Read]bool{}
	}
	if read := (kv.Read{Range: r, Count: len(page.Items)}); !tx.seen[read] {
		tx.seen[read], tx.t.Reads = true, append(tx.t.Reads, read)
	}
}

func (tx *Tx) recheck() kv.Failure {
	if len(tx.t.Reads) == 0 {
		return kv.Failure{}
	}
	if f := kv.Greatest().Check(kv.Transaction{Reads: tx.t.Reads}); f != nil {
		return *f
	}
	return tx.conn.check(tx.t.Since, tx.t.Reads)
}

// own returns the transaction's write to a target, or nil.
func (tx *Tx) own(t target) *kv.Write {
	if i, ok := tx.written[t]; ok {
		return &tx.t.Writes[i]
	}
	return nil
}

// leaves reports whether a write leaves something to find.
func leaves(w *kv.Write) bool {
	return w.Op != kv.OpDelete && w.Op != kv.OpCancel && (w.Op.OnAlarm() || w.Time >= 0)
}

func (tx *Tx) lookup(t target) (value []byte, found bool, err error) {
	if err := tx.fail(kv.Greatest().CheckKey(t.key)); err != nil {
		return nil, false, err
	}
	if w := tx.own(t); w != nil {
		if !leaves(w) {
			return nil, false, nil
		}
		return append([]byte{}, w.Value...), true, nil
	}
	r := kv.Point(t.key)
	r.Alarms = t.alarm
	page, err := tx.fetch(r, 1)
	if len(page.Items) == 0 {
		return nil, false, err
	}
	if value = page.Items[0].Value; value == nil {
		value = []byte{}
	}
	return value, true, nil
}

func (tx *Tx) write(w kv.Write) error {
	f := kv.Greatest().CheckWrite(w)
	if !tx.writable {
		f = &kv.Failure{Code: kv.Invalid, Message: "a view cannot write; use Update"}
	}
	if err := tx.fail(f); err != nil {
		return err
	}
	w.Value = slices.Clone(w.Value)
	t := target{w.Key, w.Op.OnAlarm()}
	if old := tx.own(t); old != nil {
		*old = w
		return nil
	}
	if tx.written == nil {
		tx.written = map[target]int{}
	}
	tx.written[t], tx.t.Writes = len(tx.t.Writes), append(tx.t.Writes, w)
	if !t.alarm {
		tx.keys, tx.sorted = append(tx.keys, w.Key), false
	}
	return nil
}

// amend writes a key that has just been looked up. If it was found, it keeps its expiry.
func (tx *Tx) amend(key string, value []byte, found bool, opts []Option) error {
	w := kv.Write{Op: kv.OpPut, Key: key, Value: value, Time: ttlOf(opts)}
	if old := tx.own(target{key: key}); found && old != nil {
		w.Op, w.Time = old.Op, old.Time
	} else if found {
		w.Op, w.Time = kv.OpAmend, 0
	}
	return tx.write(w)
}

// Get is as [Get].
func (tx *Tx) Get(key string) (value []byte, found bool, err error) {
	return tx.lookup(target{key: key})
}

// Put is as [Put]. The host's limits are applied when the transaction ends.
func (tx *Tx) Put(key string, value []byte, opts ...Option) error {
	return tx.write(kv.Write{Op: kv.OpPut, Key: key, Value: value, Time: ttlOf(opts)})
}

// Delete is as [Delete].
func (tx *Tx) Delete(key string) error { return tx.write(kv.Write{Op: kv.OpDelete, Key: key}) }

// Add is as [Add], but reads the counter, and so can conflict.
func (tx *Tx) Add(key string, n int64, opts ...Option) (int64, error) {
	value, found, _ := tx.Get(key) // fail returns its error
	sum, f := kv.Sum(value, found, n)
	if err := tx.fail(f); err != nil {
		return 0, err
	}
	return sum, tx.amend(key, strconv.AppendInt(nil, sum, 10), found, opts)
}

// List is as [List]. A key that another adds to the part that was fetched is a conflict.
func (tx *Tx) List(prefix string) iter.Seq2[Entry, error] { return tx.ListAfter(prefix, "") }

// ListAfter is as [ListAfter].
func (tx *Tx) ListAfter(prefix, after string) iter.Seq2[Entry, error] {
	return list(prefix, after, func(r kv.Range, most int) (kv.Page, error) {
		page, err := tx.fetch(r, most)
		if page.Next != "" {
			r.To = page.Next
		}
		page.Items = tx.overlay(r, page.Items)
		return page, err
	})
}

// overlay lays the transaction's writes in a range over the items that are stored there.
func (tx *Tx) overlay(r kv.Range, items []kv.Item) []kv.Item {
	if !tx.sorted {
		slices.Sort(tx.keys)
		tx.sorted = true
	}
	items = slices.DeleteFunc(items, func(item kv.Item) bool { return tx.own(target{key: item.Key}) != nil })
	first, _ := slices.BinarySearch(tx.keys, r.From)
	for _, key := range tx.keys[first:] {
		if !r.Contains(key) {
			break
		}
		if w := tx.own(target{key: key}); leaves(w) {
			items = append(items, kv.Item{Key: key, Value: slices.Clone(w.Value)})
		}
	}
	slices.SortFunc(items, func(a, b kv.Item) int { return strings.Compare(a.Key, b.Key) })
	return items
}
