// Package critical doubles every second hit.
package critical

import "github.com/cordon/cordon/examples/mods/realm"

var hits int

// OnHit passes the others on as they are.
//
//cordon:on
func OnHit(h realm.Hit) realm.Hit {
	if hits++; hits%2 == 0 {
		h.Points, h.Critical = 2*h.Points, true
	}
	return h
}
