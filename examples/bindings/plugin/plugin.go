// Package plugin describes the weather.
package plugin

import (
	"context"

	"github.com/cordon/cordon/examples/bindings/weather"
	"github.com/cordon/cordon/kernel"
)

// Describe says how it feels in a city.
func Describe(ctx context.Context, city string) string {
	celsius, err := kernel.Host[weather.API](ctx).CurrentCelsius(city)
	switch {
	case err != nil:
		return "unknown (" + kernel.Code(err) + ": " + err.Error() + ")"
	case celsius >= 25:
		return "hot"
	}
	return "mild"
}
