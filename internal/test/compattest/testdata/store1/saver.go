package saver

import (
	"context"
	"time"

	"github.com/cordon/cordon/kernel/store"
)

var far = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

// Fill made data.db.
func Fill(ctx context.Context) error {
	return store.Update(ctx, func(tx *store.Tx) error {
		tx.Put("text", []byte("kept"))
		tx.Put("\x00\xff", nil)
		tx.Put("expired", []byte("gone"), store.TTL(1))
		tx.Put("mortal", []byte("for now"), store.TTL(1<<63-1))
		tx.Add("count", 41)
		tx.SetAlarm("due", 0, []byte("data"))
		return tx.SetAlarmAt("far", far, nil)
	})
}

func Use(ctx context.Context) (count int64, text string, keys []string, err error) {
	count, _ = store.Add(ctx, "count", 1)
	value, _, _ := store.Get(ctx, "text")
	err = store.View(ctx, func(tx *store.Tx) error {
		keys = nil
		for e := range tx.List("") {
			keys = append(keys, e.Key)
		}
		return nil
	})
	return count, string(value), keys, err
}

//cordon:alarm
func Ring(ctx context.Context, a store.Alarm) error { return store.Put(ctx, "rang "+a.Name, a.Data) }

//cordon:every 1h
func Hourly(ctx context.Context) error { return store.Put(ctx, "hourly", nil) }

//cordon:cron "0 3 * * *"
func Nightly(ctx context.Context) error { return store.Put(ctx, "nightly", nil) }
