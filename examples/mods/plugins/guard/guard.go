// Package guard protects those who cannot fight.
package guard

import (
	"github.com/cordon/cordon/examples/mods/realm"
	"github.com/cordon/cordon/kernel"
)

// OnHit vetoes a hit on the merchant.
//
//cordon:on
func OnHit(h realm.Hit) (realm.Hit, kernel.Verdict) {
	if h.Target == "merchant" {
		return h, kernel.Veto("the merchant is under protection")
	}
	return h, kernel.Pass
}
