// Package contract is what the benchmark's host expects of its Cordon plugin.
package contract

import "github.com/cordon/cordon/bench/work"

//go:generate go run github.com/cordon/cordon/cmd/cordon gen

// Filterer chooses events.
//
//cordon:client
type Filterer interface {
	Filter(e work.Event) bool
}
