// Package armor2 is the next version of armor, which knows a player's health.
package armor2

import (
	"context"

	"github.com/cordon/cordon/examples/gameserver/world"
	"github.com/cordon/cordon/kernel"
)

// OnDamage halves the damage of fire, and lets no hit kill.
//
//cordon:on
func OnDamage(ctx context.Context, e world.Damage) (points int, answered bool) {
	if e.Fire {
		e.Points /= 2
	}
	return min(e.Points, kernel.Host[world.World](ctx).Health(e.Player)-1), true
}
