// Package shop uses the guild's bank. Without the tag all, it calls only Do.
package shop

import (
	"context"
	"strconv"
	"strings"

	"github.com/cordon/cordon/internal/test/servertest/guild"
	"github.com/cordon/cordon/internal/test/servertest/town"
	"github.com/cordon/cordon/kernel"
)

//cordon:settings
var Config struct{ OnStart, OnStop string }

var calls int

func Calls() int { return calls }

func bank(ctx context.Context) guild.Bank {
	calls++
	return kernel.Host[guild.Bank](ctx)
}

// tell returns a short answer, the length of a long one, or an error's code and text.
func tell(answer string, err error) string {
	switch {
	case err != nil:
		return answer + "(" + kernel.Code(err) + ": " + err.Error() + ")"
	case len(answer) > 100:
		return strconv.Itoa(len(answer)) + " bytes"
	}
	return answer
}

// Ask gives the bank an order some times, and tells the last answer.
func Ask(ctx context.Context, order string, times int) (last string) {
	for range times {
		last = tell(bank(ctx).Do(ctx, order))
	}
	return last
}

func Send(ctx context.Context, size int) string {
	return Ask(ctx, "echo "+strings.Repeat("x", size), 1)
}

// After makes a note, and then asks.
func After(ctx context.Context, note, order string) string {
	_ = kernel.Host[town.Host](ctx).Note(ctx, note)
	return Ask(ctx, order, 1)
}

//cordon:on
func OnPaid(ctx context.Context, e guild.Paid) error {
	if e.Note == "" {
		return nil
	}
	return kernel.Host[town.Host](ctx).Note(ctx, e.Note)
}

//cordon:start
func Start(ctx context.Context) error { return hook(ctx, Config.OnStart) }

//cordon:stop
func Stop(ctx context.Context) error { return hook(ctx, Config.OnStop) }

func hook(ctx context.Context, order string) (err error) {
	if order != "" {
		_, err = bank(ctx).Do(ctx, order)
	}
	return err
}
