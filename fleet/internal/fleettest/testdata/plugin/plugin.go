// Package plugin fails as its settings say. The tag v2 gives another package.
package plugin

import (
	"errors"
	"fmt"

	"github.com/cordon/cordon/fleet/internal/fleettest/contract"
)

type Settings struct {
	Label string `json:"label"`
	// FailEvery makes each so many calls of Work fail, and Panic all of them.
	FailEvery int  `json:"failEvery"`
	Panic     bool `json:"panic"`
	// Poison is the text of notes that fail.
	Poison string `json:"poison"`
}

func (s Settings) Validate() error {
	if s.FailEvery < 0 {
		return errors.New("failEvery is \x1b[31mnegative")
	}
	return nil
}

//cordon:settings
var Config Settings

var (
	calls int
	heard []string
)

func Work() error {
	if Config.Panic {
		panic("told to")
	}
	if calls++; Config.FailEvery > 0 && calls%Config.FailEvery == 0 {
		return errors.New("told to")
	}
	return nil
}

func Which() string { return version + Config.Label }

func Heard() []string { return heard }

//cordon:on
func OnNote(n contract.Note) error {
	if n.Text == Config.Poison {
		return errors.New("poisoned")
	}
	if n.Count != nil {
		n.Text = fmt.Sprintf("%q %v %v %#v %d", n.Text, n.Weight, n.At, n.Tags, *n.Count)
	}
	heard = append(heard, n.Text)
	return nil
}
