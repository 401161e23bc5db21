// Package discount is a new author's plugin for the shop.
package discount

import (
	"context"
	"encoding/json"
	"time"

	"example.com/shop/pricing"
)

//cordon:extension discount
type Discount struct{ Catalog pricing.Catalog }

// Total takes a tenth off on Sundays.
func (d *Discount) Total(ctx context.Context, order pricing.Order) (json.RawMessage, error) {
	var items map[string]int
	if err := json.Unmarshal(order.Items, &items); err != nil {
		return nil, err
	}
	total := 0
	for item, count := range items {
		total += count * d.Catalog.Price(item)
	}
	if order.Placed.Weekday() == time.Sunday {
		total -= total / 10
	}
	return json.Marshal(map[string]int{"total": total})
}
