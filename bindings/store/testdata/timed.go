package timed

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cordon/cordon/kernel/store"
)

func note(ctx context.Context, format string, args ...any) error {
	n, _ := store.Add(ctx, "notes", 1)
	return store.Put(ctx, fmt.Sprintf("note/%04d", n), fmt.Appendf(nil, time.Now().UTC().Format("15:04:05 ")+format, args...))
}

//cordon:every 5s
func Tick(ctx context.Context) error {
	err := note(ctx, "tick")
	if _, slow, _ := store.Get(ctx, "slow"); slow {
		time.Sleep(12 * time.Second)
	}
	return err
}

//cordon:cron "1 1 * * *" Europe/Vienna
func Nightly(ctx context.Context) error { return note(ctx, "night") }

// Ring misbehaves as its name says, on the first two attempts.
//
//cordon:alarm
func Ring(ctx context.Context, a store.Alarm) error {
	note(ctx, "%s%s#%d", a.Name, a.Data, a.Attempt)
	switch {
	case a.Attempt > 2:
	case a.Name == "fail":
		return errors.New("not yet")
	case a.Name == "panic", a.Name == "panic once" && a.Attempt == 1:
		panic("not yet")
	}
	return nil
}

func Set(ctx context.Context, name string, after time.Duration, undo bool) error {
	return store.Update(ctx, func(tx *store.Tx) error {
		if tx.SetAlarm(name, after, []byte("!")); undo {
			return errors.New("undone")
		}
		return nil
	})
}

func Panic() { panic("no") }
