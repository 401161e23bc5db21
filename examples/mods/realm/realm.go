// Package realm is the contract between the game and its mods, and among the mods.
package realm

import (
	"context"

	"github.com/cordon/cordon/kernel"
)

//go:generate go run github.com/cordon/cordon/cmd/cordon gen

// Hit passes through the mods before it lands. Each may change it or veto it.
//
//cordon:chain realm.hit.change
type Hit struct {
	Attacker, Target string
	Points           int
	Critical         bool
}

// Chat is published to the room in which a player speaks.
//
//cordon:event realm.chat.read
type Chat struct{ Player, Text string }

// Game is what the host offers.
//
//cordon:service
type Game interface {
	//cordon:capability realm.announce HostStateWrite
	Announce(ctx context.Context, text string)
}

// Bank is provided by one mod, and used by others.
//
//cordon:service provided
type Bank interface {
	// Withdraw returns what the player has left.
	//
	//cordon:capability bank.withdraw HostStateWrite
	//cordon:resource account:{player}
	Withdraw(ctx context.Context, player string, coins int) (int, error)
}

// ErrTooPoor is an error of Withdraw.
var ErrTooPoor = &kernel.Error{Code: "bank.poor", Message: "the account has too few coins"}

// Shop is what the game calls when a player buys something. It returns what to tell them.
//
//cordon:client
type Shop interface {
	Buy(ctx context.Context, player, item string) (string, error)
}
