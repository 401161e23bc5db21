// Package pricing is the contract between the shop and its plugins.
package pricing

import (
	"context"
	"encoding/json"
	"time"
)

// An Order has types of the library that differ between releases of Go.
type Order struct {
	Placed time.Time
	Items  json.RawMessage
}

//cordon:service
type Catalog interface {
	//cordon:capability catalog.read HostStateRead
	Price(item string) int
}

//cordon:client
type Pricer interface {
	Total(ctx context.Context, order Order) (json.RawMessage, error)
}
