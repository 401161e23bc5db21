// Package herald repeats what it hears. The game installs it once for each room.
package herald

import (
	"context"

	"github.com/cordon/cordon/examples/mods/realm"
	"github.com/cordon/cordon/kernel"
)

// OnChat announces a message.
//
//cordon:on
func OnChat(ctx context.Context, c realm.Chat) {
	kernel.Host[realm.Game](ctx).Announce(ctx, "the "+c.Player+" says: "+c.Text)
}
