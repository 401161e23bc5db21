// Package town is the contract of the server's tests.
package town

import "context"

//go:generate go run github.com/cordon/cordon/cmd/cordon gen

// Host lets a test watch a plugin, and act in the middle of its calls.
//
//cordon:service
type Host interface {
	//cordon:capability town.host HostStateWrite
	Note(ctx context.Context, what string) error
}

// Vault keeps one number for a plugin, across its versions.
//
//cordon:service
type Vault interface {
	//cordon:capability town.vault HostStateRead
	Load() int
	//cordon:capability town.vault HostStateWrite
	Save(n int)
	// Fetch is Host.Note, as an async binding.
	//
	//cordon:capability town.vault HostStateRead
	//cordon:async
	Fetch(ctx context.Context, what string) error
}

// Worker is what the plugins one and two implement.
//
//cordon:client
type Worker interface {
	// Count returns the plugin's version, and how often this instance has counted.
	Count() (version, n int)
	// Do obeys an order, and returns the version.
	Do(order string) (int, error)
}

// Adder is what the small plugins implement.
//
//cordon:client
type Adder interface {
	Add(a, b int) int
}

// Chat is a plain event.
//
//cordon:event town.chat.read
type Chat struct {
	// Orders has one for each version that should do something.
	Orders map[int]string
}

// Bid is a result hook, which a plugin answers if its version is at least Least.
//
//cordon:event town.bid.answer Offer
type Bid struct {
	Least int
	Order string
}

// An Offer is the answer to a Bid.
type Offer struct {
	Version int
	Terms   []string
}
