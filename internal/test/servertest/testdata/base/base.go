// Package base is what the plugins one and two share.
package base

import (
	"context"
	"errors"

	"github.com/cordon/cordon/internal/test/servertest/town"
)

var hoard [][]byte

func Obey(host town.Host, order string) error {
	switch order {
	case "":
	case "spin":
		for {
		}
	case "panic":
		panic("as ordered")
	case "error":
		return errors.New("as ordered")
	case "grow":
		hoard = append(hoard, make([]byte, 4<<20))
	case "litter":
		for range 64 {
			hoard = [][]byte{make([]byte, 256<<10)}
		}
	case "work":
		for i := 0; i < 100_000; i++ {
		}
	default:
		return host.Note(context.Background(), order)
	}
	return nil
}
