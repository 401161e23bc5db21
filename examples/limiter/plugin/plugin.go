// Package plugin is a rate limiter whose counts are in the store, so that no
// pool, upgrade, panic or crash of the host can lose or double one.
package plugin

import (
	"context"
	"time"

	"github.com/cordon/cordon/kernel/store"
)

// Settings say how many requests a user may make in a window.
type Settings struct {
	Limit  int64         `json:"limit"`
	Window time.Duration `json:"window"`
}

//cordon:settings
var Config = Settings{Limit: 100, Window: time.Minute}

// Allow reports whether a user may make another request, and counts it if so.
func Allow(ctx context.Context, user string) (allowed bool, err error) {
	err = store.Update(ctx, func(tx *store.Tx) error {
		n, err := tx.Add("window/"+user, 1, store.TTL(Config.Window))
		if allowed = n <= Config.Limit; err != nil || !allowed {
			return err
		}
		if user == "" {
			panic("a bug, half way through a transaction")
		}
		_, err = tx.Add("allowed", 1)
		return err
	})
	return allowed && err == nil, err
}

// Allowed returns how many requests have ever been allowed.
func Allowed(ctx context.Context) (int64, error) {
	n, _, err := store.GetJSON[int64](ctx, "allowed")
	return n, err
}

// Tally keeps the total as it stood each night.
//
//cordon:cron "0 3 * * *" Europe/Vienna
func Tally(ctx context.Context) error {
	n, err := Allowed(ctx)
	if err != nil {
		return err
	}
	return store.PutJSON(ctx, "tally/"+store.Now(ctx).Format(time.DateOnly), n, store.TTL(90*24*time.Hour))
}
