// Member is a new user's first program with a fleet. It has no URL, so it connects to nothing.
package main

import (
	"log"

	"github.com/cordon/cordon/fleet"
)

func main() {
	_, err := fleet.Connect("")
	log.Fatal(err)
}
