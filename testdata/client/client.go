// Package client uses a store.
package client

import (
	"context"
	"errors"

	"github.com/cordon/cordon/kernel"
	"github.com/cordon/cordon/testdata/api"
)

func store(ctx context.Context) api.Store { return kernel.Host[api.Store](ctx) }

func Get(ctx context.Context, key string) (string, error) { return store(ctx).Get(ctx, key) }

// Peek reports all that the plugin can learn of a call.
func Peek(ctx context.Context, key string) (value, code, message string) {
	value, err := store(ctx).Get(ctx, key)
	if err != nil {
		return value, kernel.Code(err), err.Error()
	}
	return value, "", ""
}

// Reword hides the host's error behind its own.
func Reword(ctx context.Context, key string) error {
	if _, err := store(ctx).Get(ctx, key); err != nil {
		return errors.New("no luck")
	}
	return nil
}

func Put(ctx context.Context, key, value string) error { return store(ctx).Put(ctx, key, value) }

func Sizes(ctx context.Context, key string, times int) (sum int) {
	s := store(ctx)
	for range times {
		sum += s.Size(key)
	}
	return sum
}

// Stubborn tries to outlive whatever stops a host call.
func Stubborn(ctx context.Context) (survived bool) {
	defer func() {
		recover()
		survived = true
	}()
	store(ctx).Size("key")
	return false
}

func Grow(ctx context.Context, cyclic bool) int {
	t := &api.Tree{}
	if cyclic {
		t.Next = t
	}
	return len(store(ctx).Tree(t).Name)
}

func Print(text string, times int) {
	for range times {
		print(text)
	}
}

// Beside calls the host from other goroutines, and between the switches to them.
func Beside(ctx context.Context, times int) (sum int) {
	sizes := make(chan int)
	for range times {
		go func() { sizes <- store(ctx).Size("other") }()
		sum += <-sizes + store(ctx).Size("main")
	}
	return sum
}
