// Package contract uses each directive that version 1 has for a contract.
//
//cordon:namespace shop
package contract

import (
	"context"
	"time"
)

type Item struct {
	Name   string
	Prices map[string]float64
	Since  time.Time
	Parts  []*Item
	Code   [4]byte
}

//cordon:service
//cordon:version 1.2
type Stock interface {
	//cordon:capability shop.stock.read HostStateRead Allocates
	//cordon:resource item:{name}
	//cordon:cost fixed=10 in=1 out=2 calls=100
	//cordon:audit resource
	//cordon:safety readonly
	Find(ctx context.Context, name string) (Item, error)

	//cordon:capability shop.order Network
	//cordon:id shop.order
	//cordon:async
	Order(ctx context.Context, count int) (int, error)

	Shelf(number int) Shelf
}

//cordon:service
type Shelf interface {
	//cordon:capability shop.shelf.write HostStateWrite
	Label(text string)
}

//cordon:client keeper
type Keeper interface {
	Describe(ctx context.Context, name string) (Item, error)
	Restock(counts []int) int
	Part(name string, i int) string
}

//cordon:event shop.sale.read
type Sale struct {
	Name  string
	Count int
}

//cordon:event shop.quote.answer int
type Quote struct{ Name string }
