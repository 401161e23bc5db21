// Package old is an earlier version of package guild.
//
//cordon:namespace guild
package old

import (
	"context"
	"time"
)

// Blow lacks a field.
//
//cordon:chain town.blow
type Blow struct {
	Points  int
	Trail   []string
	Weapon  *struct{ Edge Effect }
	Effects []Effect
	Wards   map[string]Effect
	At      time.Time
}

// Effect lacks a field.
type Effect struct{ Power float64 }

// Bank lacks some methods.
//
//cordon:service provided
type Bank interface {
	//cordon:capability town.bank HostStateWrite Allocates
	Do(ctx context.Context, order string) (string, error)
	//cordon:capability town.bank HostStateWrite
	Insure(e Effect) error
}
