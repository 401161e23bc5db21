package main

import (
	"os/exec"
	"testing"
)

// The test runs the very command that the documentation gives.
func TestOutput(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "go", "run", "./examples/mods")
	cmd.Dir = "../.."
	out, err := cmd.CombinedOutput()
	const want = `hooks that compose
  the troll swings at the knight for 20
    armor changes [Points]: 20 becomes 15
    it lands for 15
  the troll swings at the knight for 20
    critical changes [Points Critical]: 20 becomes 40
    armor changes [Points]: 40 becomes 35
    it lands for 35
  the troll swings at the merchant for 20
    guard vetoes: the merchant is under protection
rooms that do not hear each other
  tavern-herald announces "the bard says: another round"
  in the tavern, 1 of 2 heralds heard the bard
  dungeon-herald announces "the thief says: the key is mine"
  in the dungeon, 1 of 2 heralds heard the thief
calls between mods
  the shop alone: server.provider
  500 arrows, while the economy went to version 2: sold, and 500 coins are left
  economy announces "the archer paid 300 coins through shop"
  a sword: sold, and 200 coins are left
  a sword: come back with more coins
`
	if err != nil || string(out) != want {
		t.Errorf("error %v, and output\n%s\nwant\n%s", err, out, want)
	}
}
