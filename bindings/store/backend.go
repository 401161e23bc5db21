package store

import (
	"context"
	"errors"
	"iter"
)

// A Backend keeps ordered maps of bytes, each in a space of its own. It is safe for concurrent
// use. Transactions, expiry, quotas and alarms are built on it. Package storetest checks one.
//
// A space's name has 1 to 1,024 bytes, a key 1 to 8,192 and a value up to 9 MiB, and all may
// hold any byte. A back end may run a function again, but not after its method has returned.
// It returns the function's error as it is, and its own if a read failed.
type Backend interface {
	// View gives read a space as it is at some moment of the call.
	View(ctx context.Context, space string, read func(Snapshot) error) error
	// Update gives decide a space, and applies the changes that it returns, with no other between.
	// A nil value removes its key. The back end may keep the values. They are durable when
	// Update returns nil, and otherwise all or none are made: none, if decide failed.
	Update(ctx context.Context, space string, decide func(Snapshot) (changes map[string][]byte, err error)) error
	// Spaces lists those that have keys, in any order.
	Spaces(ctx context.Context) ([]string, error)
	// Close waits for the calls that are under way. Later ones fail with [ErrClosed].
	Close() error
}

// A Shared back end is one that several hosts use at once. Through it, a store tells the others when to look at a plugin's alarms.
type Shared interface {
	Backend
	// Announce has the other hosts hear of a space soon. It does not wait, and may be lost: they also look once a minute.
	Announce(space string)
	// Listen sets the function that hears of spaces, until Close. It hears "" when it may have missed some.
	Listen(hear func(space string))
}

// A Snapshot is one space at one moment. It and its values are good until the function that got it returns.
type Snapshot interface {
	Get(key string) (value []byte, found bool)
	// Scan yields the keys that are not before from, in the order of their bytes.
	Scan(from string) iter.Seq2[string, []byte]
}

// errors.Is finds these in the errors of a store, and of a back end.
var (
	ErrClosed  = errors.New("the store is closed")
	ErrDamaged = errors.New("the store is damaged")
	ErrFull    = errors.New("the store's disk is full")
	// ErrLocked says that another process, or another back end in this one, has the file.
	ErrLocked = errors.New("the store is in use")
	// ErrNotEmpty is why [Store.Import] refuses to overwrite.
	ErrNotEmpty = errors.New("the plugin has data already")
)
