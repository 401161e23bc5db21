// Package filter flags players who say what the operator has banned.
package filter

import (
	"errors"
	"slices"
	"strings"

	"github.com/cordon/cordon/examples/gameserver/world"
)

// Settings are what an operator can change.
type Settings struct {
	Banned []string `json:"banned"`
}

// Validate runs before new settings take effect.
func (s Settings) Validate() error {
	if slices.Contains(s.Banned, "") {
		return errors.New("a banned word is empty")
	}
	return nil
}

// Config holds the settings, and starts as their defaults.
//
//cordon:settings
var Config = Settings{Banned: []string{"cheat"}}

// Filter watches the chat.
//
//cordon:extension chat-filter
type Filter struct {
	World world.World
}

// OnChat flags the first banned word.
//
//cordon:on
func (f *Filter) OnChat(e world.Chat) {
	for _, word := range Config.Banned {
		if strings.Contains(e.Text, word) {
			f.World.Flag(e.Player, word)
			return
		}
	}
}
