// Package mod handles the guild's events as its settings say.
package mod

import (
	"context"
	"errors"
	"strconv"

	"github.com/cordon/cordon/internal/test/servertest/guild"
	"github.com/cordon/cordon/internal/test/servertest/town"
	"github.com/cordon/cordon/kernel"
)

//cordon:settings
var Config struct {
	Mark, Order string
	Add, Times  int
	// Pads says that it adds as many wards as the blow has points.
	Pads bool
}

var heard int

func Heard() int { return heard }

//cordon:on
func OnBlow(ctx context.Context, b guild.Blow) (guild.Blow, kernel.Verdict, error) {
	heard++
	b.Points = (b.Points + Config.Add) * max(Config.Times, 1)
	if Config.Mark != "" {
		b.Trail = append(b.Trail, Config.Mark)
	}
	if Config.Pads {
		b.Wards = map[string]guild.Effect{}
		for i := range b.Points {
			b.Wards[strconv.Itoa(i)] = guild.Effect{}
		}
	}
	switch Config.Order {
	case "":
	case "veto":
		return b, kernel.Veto("no\nblows"), nil
	case "fail":
		return b, kernel.Veto("ignored"), errors.New("it failed")
	case "panic":
		panic("on purpose")
	case "spin":
		for {
		}
	default:
		return b, kernel.Pass, kernel.Host[town.Host](ctx).Note(ctx, Config.Order)
	}
	return b, kernel.Pass, nil
}

//cordon:on
func OnPaid(ctx context.Context, e guild.Paid) error {
	if heard++; e.Note == "" {
		return nil
	}
	return kernel.Host[town.Host](ctx).Note(ctx, e.Note)
}

//cordon:on
func OnPrice(guild.Price) (int, bool) { return Config.Add, true }
