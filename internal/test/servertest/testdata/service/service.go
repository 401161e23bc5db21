// Package service obeys the orders of package work, one call at a time.
package service

import (
	"context"

	"github.com/cordon/cordon/internal/test/servertest/testdata/work"
	"github.com/cordon/cordon/internal/test/servertest/town"
)

type Settings struct{ OnStart, OnStop, Word string }

//cordon:settings
var Config Settings

//cordon:start
func Start(ctx context.Context) error {
	_, err := work.Do(ctx, Config.OnStart)
	return err
}

//cordon:stop
func Stop(ctx context.Context) error {
	_, err := work.Do(ctx, Config.OnStop)
	return err
}

func Do(ctx context.Context, orders string) (string, error) { return work.Do(ctx, orders) }

// Words returns a setting from before and after some orders.
func Words(ctx context.Context, orders string) (before, after string, err error) {
	before = Config.Word
	_, err = work.Do(ctx, orders)
	return before, Config.Word, err
}

// Echo returns its arguments after some orders.
func Echo(ctx context.Context, big [64]string, orders string) ([64]string, error) {
	_, err := work.Do(ctx, orders)
	return big, err
}

//cordon:on
func OnChat(ctx context.Context, e town.Chat) error {
	_, err := work.Do(ctx, e.Orders[0])
	return err
}
