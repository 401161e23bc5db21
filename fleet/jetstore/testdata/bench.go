package bench

import (
	"context"
	"errors"

	"github.com/cordon/cordon/kernel/store"
)

func Get(ctx context.Context, key, _ string) error {
	_, found, err := store.Get(ctx, key)
	if err == nil && !found {
		return errors.New("the key is missing")
	}
	return err
}

func Put(ctx context.Context, key, _ string) error { return store.Put(ctx, key, make([]byte, 100)) }

// Transaction swaps two values.
func Transaction(ctx context.Context, a, b string) error {
	return store.Update(ctx, func(tx *store.Tx) error {
		first, _, err := tx.Get(a)
		if err != nil {
			return err
		}
		second, _, err := tx.Get(b)
		return errors.Join(err, tx.Put(a, second), tx.Put(b, first))
	})
}
