package store

import (
	"context"
	"encoding/json"
)

// GetJSON is [Get] for a value that is JSON. If the key is missing, the value is zero.
func GetJSON[T any](ctx context.Context, key string) (value T, found bool, err error) {
	data, found, err := Get(ctx, key)
	if found {
		err = json.Unmarshal(data, &value)
	}
	return value, found, err
}

// PutJSON is [Put] for a value that is to be JSON.
func PutJSON[T any](ctx context.Context, key string, value T, opts ...Option) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return Put(ctx, key, data, opts...)
}

// UpdateJSON is [Update] for one value, which is zero if the key is missing, and returns what it wrote.
// As with [Add], [TTL] counts only when that makes the key.
func UpdateJSON[T any](ctx context.Context, key string, change func(value *T) error, opts ...Option) (written T, err error) {
	var value *T
	err = Update(ctx, func(tx *Tx) error {
		value = new(T)
		found, err := tx.GetJSON(key, value)
		if err != nil {
			return err
		}
		if err := change(value); err != nil {
			return err
		}
		data, err := json.Marshal(value)
		if err != nil {
			return err
		}
		return tx.amend(key, data, found, opts)
	})
	if err != nil {
		return written, err
	}
	return *value, nil
}

// GetJSON decodes the value of a key through a pointer, which it leaves alone if the key is missing.
func (tx *Tx) GetJSON(key string, pointer any) (found bool, err error) {
	data, found, err := tx.Get(key)
	if found {
		tx.failure = json.Unmarshal(data, pointer)
		err = tx.failure
	}
	return found, err
}

// PutJSON is as [PutJSON].
func (tx *Tx) PutJSON(key string, value any, opts ...Option) error {
	if err := tx.fail(nil); err != nil {
		return err
	}
	data, err := json.Marshal(value)
	if tx.failure = err; err != nil {
		return err
	}
	return tx.Put(key, data, opts...)
}
