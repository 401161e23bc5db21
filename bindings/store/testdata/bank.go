package bank

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/cordon/cordon/kernel/store"
)

func Get(ctx context.Context, key string) (string, error) {
	value, _, err := store.Get(ctx, key)
	return string(value), err
}

// Put returns the error as text, to show that the plugin could handle it.
func Put(ctx context.Context, key string, size int, ttl time.Duration) string {
	var opts []store.Option
	if ttl != 0 {
		opts = append(opts, store.TTL(ttl))
	}
	return fmt.Sprint(store.Put(ctx, key, make([]byte, size), opts...))
}

func Add(ctx context.Context, key string, n int64) (int64, error) { return store.Add(ctx, key, n) }

// AddLater adds from a goroutine that outlives the call.
func AddLater(key string) { go store.Add(context.Background(), key, 1) }

// AddWhenLeft adds once its caller has gone.
func AddWhenLeft(ctx context.Context, key string) (int64, error) {
	store.Add(ctx, "waiting", 1)
	<-ctx.Done()
	return store.Add(ctx, key, 1)
}

func Swap(ctx context.Context, key, old, value string) (bool, error) {
	var was []byte
	if old != "" {
		was = []byte(old)
	}
	return store.CompareAndSwap(ctx, key, was, []byte(value))
}

func Delete(ctx context.Context, key string) error { return store.Delete(ctx, key) }

// Move takes one from a key and gives it to another, and numbers that in a journal. Then it may misbehave.
func Move(ctx context.Context, from, to, then string) (number int64, err error) {
	err = store.Update(ctx, func(tx *store.Tx) error {
		tx.Add("account/"+from, -1)
		tx.Add("account/"+to, 1)
		number, _ = tx.Add("moves", 1)
		tx.Put(fmt.Sprintf("journal/%08d", number), make([]byte, number%7*1000))
		switch then {
		case "fail":
			return errors.New("no")
		case "panic":
			panic("no")
		case "spin":
			for {
			}
		}
		return nil
	})
	return number, err
}

// Accounts lists them, as they are at one moment.
func Accounts(ctx context.Context) (all map[string]int64, err error) {
	err = store.View(ctx, func(tx *store.Tx) error {
		all = map[string]int64{}
		for e, err := range tx.List("account/") {
			if err != nil {
				return err
			}
			all[e.Key], _ = strconv.ParseInt(string(e.Value), 10, 64)
		}
		return nil
	})
	return all, err
}

// Audit reads accounts one by one, and ends its instance if it ever sees half of a move.
func Audit(ctx context.Context, names []string) error {
	half := false
	err := store.View(ctx, func(tx *store.Tx) error {
		var sum int64
		for _, name := range names {
			value, _, err := tx.Get("account/" + name)
			if err != nil {
				return err
			}
			n, _ := strconv.ParseInt(string(value), 10, 64)
			sum += n
		}
		half = half || sum != 0
		return nil
	})
	if half {
		panic("half of a move")
	}
	return err
}

func Read(ctx context.Context, key string, times int) (size int) {
	for range times {
		value, _, _ := store.Get(ctx, key)
		size += len(value)
	}
	return size
}
