// Package guild is the contract of the tests of plugins that work together.
package guild

import (
	"context"
	"time"
)

//go:generate go run github.com/cordon/cordon/cmd/cordon gen

// Blow is a chain.
//
//cordon:chain town.blow
type Blow struct {
	Points  int
	Trail   []string // the marks of the plugins that changed it
	Weapon  *Weapon
	Effects []Effect
	Wards   map[string]Effect
	At      time.Time
	// Origin and Effect.Source are not in package old.
	Origin string
	secret int
}

// WithSecret returns the blow with a value that does not cross, and Secret returns that.
func (b Blow) WithSecret(n int) Blow {
	b.secret = n
	return b
}

// Secret returns the value of WithSecret.
func (b Blow) Secret() int { return b.secret }

// A Weapon is a part of a blow.
type Weapon struct{ Edge Effect }

// An Effect is a part of a blow.
type Effect struct {
	Power  float64
	Source string
}

// Paid is an event.
//
//cordon:event town.paid
type Paid struct{ Note string }

// Price is a result hook.
//
//cordon:event town.price int
type Price struct{ Item string }

// Bank is a service that plugins provide. An order is as in the plugin bank.
//
//cordon:service provided
type Bank interface {
	//cordon:capability town.bank HostStateWrite Allocates
	Do(ctx context.Context, order string) (string, error)
	//cordon:capability town.bank HostStateWrite Allocates
	//cordon:async
	Later(ctx context.Context, order string) (string, error)
	//cordon:capability town.bank HostStateRead Allocates
	Table(n int) (map[int][]string, error)
	//cordon:capability town.bank HostStateWrite
	Insure(e Effect) error
	Account(owner string) Account
}

// Account is a part of Bank.
//
//cordon:service
type Account interface {
	//cordon:capability town.bank HostStateWrite Allocates
	//cordon:resource account:{owner}
	Add(ctx context.Context, coins ...int) (string, error)
}

// Ledger is another service that plugins provide.
//
//cordon:service provided
type Ledger interface {
	//cordon:capability town.ledger HostStateWrite
	Write(line string) error
}
