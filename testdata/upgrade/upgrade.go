// Package upgrade was built against the first version of a contract, which the host has since extended.
package upgrade

import (
	"context"

	"github.com/cordon/cordon/kernel"
)

type Monster struct {
	Name   string
	Health int
	cache  []int
}

//cordon:service
//cordon:namespace game
type World interface {
	//cordon:id game.heal
	//cordon:capability world.write HostStateWrite Allocates
	Heal(m Monster) Monster
}

func Tend(ctx context.Context, m Monster) Monster {
	m.cache = []int{1}
	m = kernel.Host[World](ctx).Heal(m)
	m.Name += "!"
	return m
}
