// Package oldmod changes blows, and was built before some of their fields came.
package oldmod

import (
	"slices"

	"github.com/cordon/cordon/internal/test/servertest/guild/old"
)

//cordon:on
func OnBlow(b old.Blow) old.Blow {
	switch b.Trail[0] {
	case "change":
		b.Points++
		b.Weapon.Edge.Power++
		b.Wards["fire"] = old.Effect{Power: 9}
		delete(b.Wards, "ice")
		b.Effects = append(b.Effects, old.Effect{Power: 3})
	case "first":
		b.Effects[0].Power++
	case "reverse":
		b.Points++
		slices.Reverse(b.Effects)
	}
	return b
}
