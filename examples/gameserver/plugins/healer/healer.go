// Package healer works on the whole world in one call, through fine-grained bindings.
package healer

import (
	"context"

	"github.com/cordon/cordon/examples/gameserver/world"
)

// Healer implements [world.Ticker].
//
//cordon:extension healer
type Healer struct {
	World world.World
}

// Tick heals everyone who is badly hurt.
func (h *Healer) Tick(context.Context) (healed int) {
	for player := range h.World.Players() {
		if h.World.Health(player) < 80 {
			h.World.Heal(player, 5)
			healed++
		}
	}
	return healed
}
