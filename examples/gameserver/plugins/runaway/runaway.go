// Package runaway goes first for every chat message, and never finishes.
package runaway

import "github.com/cordon/cordon/examples/gameserver/world"

// OnChat has a bug.
//
//cordon:on priority=100
func OnChat(e world.Chat) {
	for i := 0; i < len(e.Text); {
		if e.Text[i] == ' ' {
			i++
		}
	}
}
