package store_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon/kernel/kerneltest"
	"github.com/cordon/cordon/kernel/store"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func spell(t *testing.T, entries iter.Seq2[store.Entry, error]) string {
	t.Helper()
	var words []string
	for e, err := range entries {
		check(t, err)
		words = append(words, e.Key+"="+string(e.Value))
	}
	return strings.Join(words, " ")
}

func wantAll(ctx context.Context, t *testing.T, want string) {
	t.Helper()
	if got := spell(t, store.List(ctx, "")); got != want {
		t.Errorf("the store has %q, want %q", got, want)
	}
}

// A model is what a store should hold. Values are numbers.
type model map[string]struct {
	n       int64
	expires time.Time
}

func (m model) spell(prefix, after string) string {
	var words []string
	for _, key := range slices.Sorted(maps.Keys(m)) {
		if strings.HasPrefix(key, prefix) && key > after {
			words = append(words, key+"="+strconv.FormatInt(m[key].n, 10))
		}
	}
	return strings.Join(words, " ")
}

func TestAgainstAModel(t *testing.T) {
	ctx, data := kerneltest.WithStore(t.Context())
	r, m, undo := rand.New(rand.NewPCG(5, 6)), model{}, errors.New("undo")
	key := func() (key string) {
		for range 1 + r.IntN(4) {
			key += []string{"\x00", "a", "b", "\xff"}[r.IntN(4)]
		}
		return key
	}
	step := func(tx *store.Tx, m model) {
		k, n, ttl := key(), r.Int64N(100), time.Duration(r.IntN(60))*time.Second
		e, found := m[k]
		var opts []store.Option
		var expires time.Time
		if r.IntN(2) == 0 {
			opts, expires = append(opts, store.TTL(ttl)), data.Now().Add(ttl)
		}
		switch r.IntN(6) {
		case 0, 1:
			check(t, tx.PutJSON(k, n, opts...))
			e.n, e.expires = n, expires
			m[k] = e
		case 2:
			check(t, tx.Delete(k))
			delete(m, k)
		case 3:
			if e.n += n; !found {
				e.expires = expires
			}
			m[k] = e
			if sum, err := tx.Add(k, n, opts...); sum != e.n || err != nil {
				t.Fatalf("the sum is %d, %v, want %d", sum, err, e.n)
			}
		case 4:
			var got int64
			if has, err := tx.GetJSON(k, &got); got != e.n || has != found || err != nil {
				t.Fatalf("%q has %d, %t, %v, want %d", k, got, has, err, e.n)
			}
		case 5:
			prefix, after := k[:r.IntN(2)], key()[:r.IntN(2)]
			if got, want := spell(t, tx.ListAfter(prefix, after)), m.spell(prefix, after); got != want {
				t.Fatalf("%q after %q has %q, want %q", prefix, after, got, want)
			}
		}
	}
	expire := func(m model) {
		for key, e := range m {
			if !e.expires.IsZero() && !e.expires.After(data.Now()) {
				delete(m, key)
			}
		}
	}
	for range 300 {
		next := maps.Clone(m)
		err := store.Update(ctx, func(tx *store.Tx) error {
			for range r.IntN(12) {
				step(tx, next)
				expire(next)
			}
			if r.IntN(5) == 0 {
				return undo
			}
			return nil
		})
		if !errors.Is(err, undo) {
			check(t, err)
			m = next
		}
		check(t, data.Advance(time.Second))
		expire(m)
		wantAll(ctx, t, m.spell("", ""))
	}
}

// Each change comes between a transaction's read and its next step, which is another read or the commit.
func TestConflicts(t *testing.T) {
	get := func(key string) func(*store.Tx) { return func(tx *store.Tx) { _, _, _ = tx.Get(key) } }
	list := func(tx *store.Tx) { spell(t, tx.List("a")) }
	for name, c := range map[string]struct {
		read      func(*store.Tx)
		change    string
		conflicts bool
	}{
		"an overwrite":        {get("a1"), "+a1", true},
		"a removal":           {get("a1"), "-a1", true},
		"a new key":           {get("a2"), "+a2", true},
		"an expiry":           {get("a3"), "wait", true},
		"a phantom":           {list, "+a2", true},
		"a swap":              {list, "+a2 -a1", true},
		"an expiry in a list": {list, "wait", true},
		"another key":         {get("a1"), "+a10 -a3", false},
		"another prefix":      {list, "+b", false},
		"come and gone":       {list, "+a2 -a2", false},
	} {
		for _, commits := range []bool{false, true} {
			ctx, data := kerneltest.WithStore(t.Context())
			check(t, errors.Join(store.Put(ctx, "a1", nil), store.Put(ctx, "a3", nil, store.TTL(time.Second)), store.Put(ctx, "z", nil, store.TTL(time.Second))))
			runs := 0
			check(t, store.Update(ctx, func(tx *store.Tx) error {
				c.read(tx)
				if runs++; runs > 1 {
					return nil
				}
				for word := range strings.FieldsSeq(c.change) {
					switch word[0] {
					case '+':
						check(t, errors.Join(store.Put(ctx, word[1:], nil), store.Put(ctx, "z", nil)))
					case '-':
						check(t, errors.Join(store.Delete(ctx, word[1:]), store.Delete(ctx, "z")))
					default:
						check(t, data.Advance(time.Second))
					}
				}
				if commits {
					return tx.Put("result", nil)
				}
				if _, _, err := tx.Get("z"); err != nil {
					panic("as a function might that ignores the error")
				}
				return nil
			}))
			if (runs > 1) != c.conflicts {
				t.Errorf("%s, before a commit %t: it ran %d times", name, commits, runs)
			}
		}
	}
}

func TestFailuresLeaveNothing(t *testing.T) {
	ctx, data := kerneltest.WithStore(t.Context())
	check(t, store.Put(ctx, "text", []byte("x")))
	check(t, store.PutJSON(ctx, "top", int64(math.MaxInt64)))
	data.SetQuota(2<<20, 4)
	many := func(n, size int) func(*store.Tx) error {
		return func(tx *store.Tx) error {
			for i := range n {
				_ = tx.Put(fmt.Sprint("k", i), make([]byte, size))
			}
			return nil
		}
	}
	add := func(key string) func(*store.Tx) error {
		return func(tx *store.Tx) error {
			_, _ = tx.Add(key, 1) // to ignore a failure does not commit the rest
			return nil
		}
	}
	for _, c := range []struct {
		fn   func(*store.Tx) error
		want error
	}{
		{add(""), store.ErrInvalid}, {add("text"), store.ErrInvalid}, {add("top"), store.ErrInvalid},
		{add(strings.Repeat("k", 1025)), store.ErrLimit}, {many(1, 1<<20+1), store.ErrLimit}, {many(5, 1<<20), store.ErrLimit},
		{many(10_000, 0), store.ErrLimit}, {many(2, 0), store.ErrQuota},
		{func(tx *store.Tx) error { return errors.Join(tx.Delete("half"), many(2, 1<<20)(tx)) }, store.ErrQuota},
	} {
		wantError(t, store.Update(ctx, func(tx *store.Tx) error { return errors.Join(tx.Put("half", nil), c.fn(tx)) }), c.want)
	}
	var kept *store.Tx
	func() {
		defer func() {
			if recover() != "oops" {
				t.Error("the panic was lost")
			}
		}()
		_ = store.Update(ctx, func(tx *store.Tx) error {
			kept = tx
			check(t, tx.Put("half", nil))
			panic("oops")
		})
	}()
	wantError(t, kept.Put("late", nil), store.ErrInvalid)
	wantError(t, store.View(ctx, func(tx *store.Tx) error { return tx.Delete("text") }), store.ErrInvalid)
	_, err := store.Add(ctx, "top", 1)
	wantError(t, err, store.ErrInvalid)
	wantAll(ctx, t, "text=x top=9223372036854775807")
}

func TestEndlessConflictGivesUp(t *testing.T) {
	ctx, _ := kerneltest.WithStore(t.Context())
	wantError(t, store.Update(ctx, func(tx *store.Tx) error {
		_, err := tx.Add("n", 1_000_000)
		_, outside := store.Add(ctx, "n", 1)
		return errors.Join(err, outside)
	}), store.ErrConflict)
	wantAll(ctx, t, "n=1000")
}

func TestQuotaIsFreed(t *testing.T) {
	ctx, data := kerneltest.WithStore(t.Context())
	data.SetQuota(1000, 100)
	for i := range 100 {
		check(t, store.Put(ctx, fmt.Sprint(i), []byte("value"), store.TTL(time.Second)))
	}
	wantError(t, store.Put(ctx, "more", nil), store.ErrQuota)
	data.SetQuota(1000, 50)
	check(t, store.Put(ctx, "0", []byte("over the quota, but no further"), store.TTL(time.Second)))
	check(t, store.Delete(ctx, "1"))
	check(t, data.Advance(time.Second))
	check(t, store.Put(ctx, "all", make([]byte, 997)))
}

func TestCompareAndSwap(t *testing.T) {
	ctx, _ := kerneltest.WithStore(t.Context())
	for i, c := range []struct {
		old, value []byte
		want       bool
	}{{[]byte{}, nil, false}, {nil, nil, true}, {nil, nil, false}, {[]byte{}, []byte("a"), true}, {[]byte("b"), nil, false}, {[]byte("a"), []byte("c"), true}} {
		if swapped, err := store.CompareAndSwap(ctx, "k", c.old, c.value); swapped != c.want || err != nil {
			t.Errorf("swap %d: got %t, %v", i, swapped, err)
		}
	}
	wantAll(ctx, t, "k=c")
}

func TestAlarms(t *testing.T) {
	ctx, data := kerneltest.WithStore(t.Context())
	start := data.Now()
	var rung []string
	data.OnAlarm(func(ctx context.Context, a store.Alarm) error {
		rung = append(rung, fmt.Sprintf("%s%s#%d@%v", a.Name, a.Data, a.Attempt, store.Now(ctx).Sub(start)))
		if a.Name == "flaky" && a.Attempt < 4 {
			return errors.New("not yet")
		}
		return store.Update(ctx, func(tx *store.Tx) error {
			if set, err := tx.HasAlarm(a.Name); set || err != nil || string(a.Data) != "+" {
				return err
			}
			return tx.SetAlarm(a.Name, time.Minute, nil)
		})
	})
	check(t, store.Update(ctx, func(tx *store.Tx) error {
		return errors.Join(
			tx.SetAlarm("flaky", 10*time.Second, nil), tx.SetAlarmAt("again", start.Add(time.Minute), []byte("+")),
			tx.SetAlarmAt("past", time.Time{}, nil), tx.SetAlarm("far", math.MaxInt64, nil), tx.SetAlarm("canceled", time.Second, nil),
		)
	}))
	check(t, store.Update(ctx, func(tx *store.Tx) error { return tx.CancelAlarm("canceled") }))
	err := data.Advance(time.Hour)
	const want = "past#1@0s flaky#1@10s flaky#2@11s flaky#3@13s flaky#4@17s again+#1@1m0s again#1@2m0s"
	if got := strings.Join(rung, " "); got != want || err == nil || strings.Count(err.Error(), "not yet") != 3 {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}
