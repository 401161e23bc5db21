// Package plugin scores cities by their weather.
package plugin

import (
	"context"

	"github.com/cordon/cordon/examples/weather/weather"
)

// Scorer implements [weather.Scorer].
//
//cordon:extension weather-score
type Scorer struct {
	Weather weather.API // injected; or ask for it with kernel.Host[weather.API](ctx)
}

// Score gives a point to a warm city.
func (s *Scorer) Score(ctx context.Context, city string) int {
	if s.Weather.CurrentCelsius(city) >= 25 {
		return 1
	}
	return 0
}
