//go:build insure

package shop

import (
	"context"

	"github.com/cordon/cordon/internal/test/servertest/guild"
)

func Insure(ctx context.Context) string {
	return tell("", bank(ctx).Insure(guild.Effect{Source: "fire"}))
}
