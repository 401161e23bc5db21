// Package world is the contract between the game and its plugins.
package world

import "context"

//go:generate go run github.com/cordon/cordon/cmd/cordon gen

// World is what the game offers. Players are numbered from zero.
//
//cordon:service
type World interface {
	//cordon:capability world.player.read HostStateRead
	Players() int
	//cordon:capability world.player.read HostStateRead
	Health(player int) int
	//cordon:capability world.player.heal HostStateWrite
	Heal(player, points int)
	//cordon:capability world.chat.flag HostStateWrite
	Flag(player int, word string)
}

// Ticker is what the game calls once a tick. It returns how many players it changed.
//
//cordon:client
type Ticker interface {
	Tick(ctx context.Context) int
}

// Chat is published when a player speaks.
//
//cordon:event world.chat.read
type Chat struct {
	Player int
	Text   string
}

// Damage asks how many points a hit really takes. The first plugin to answer decides.
//
//cordon:event world.damage.adjust int
type Damage struct {
	Player, Points int
	Fire           bool
}
