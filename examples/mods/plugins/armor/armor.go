// Package armor softens the hits on those who wear some.
package armor

import "github.com/cordon/cordon/examples/mods/realm"

var worn = map[string]int{"knight": 5}

// OnHit takes the target's armor off the points.
//
//cordon:on
func OnHit(h realm.Hit) realm.Hit {
	h.Points = max(1, h.Points-worn[h.Target])
	return h
}
