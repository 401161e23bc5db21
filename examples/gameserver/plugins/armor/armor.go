// Package armor halves the damage of fire.
package armor

import "github.com/cordon/cordon/examples/gameserver/world"

// OnDamage answers only for fire, and leaves other hits to the game.
//
//cordon:on
func OnDamage(e world.Damage) (points int, answered bool) { return e.Points / 2, e.Fire }
