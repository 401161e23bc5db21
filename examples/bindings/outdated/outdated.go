// Package outdated is a plugin whose idea of a binding is not the host's.
package outdated

import (
	"context"

	"github.com/cordon/cordon/kernel"
)

// API expects a float64 where the host gives an int.
//
//cordon:service
type API interface {
	//cordon:id host.weather.currentCelsius
	//cordon:capability weather.current.read HostStateRead
	CurrentCelsius(city string) (float64, error)
}

// Celsius never runs, because the plugin does not load.
func Celsius(ctx context.Context, city string) (float64, error) {
	return kernel.Host[API](ctx).CurrentCelsius(city)
}
