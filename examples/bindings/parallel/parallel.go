// Package parallel is a plugin whose goroutines overlap their calls of an async binding.
package parallel

import (
	"context"

	"github.com/cordon/cordon/examples/bindings/weather"
	"github.com/cordon/cordon/kernel"
)

// Tomorrow returns the forecast for each city.
func Tomorrow(ctx context.Context, cities []string) []int {
	api := kernel.Host[weather.API](ctx)
	celsius := make([]int, len(cities))
	done := make(chan struct{})
	for i, city := range cities {
		go func() {
			celsius[i] = api.TomorrowCelsius(city)
			done <- struct{}{}
		}()
	}
	for range cities {
		<-done
	}
	return celsius
}
