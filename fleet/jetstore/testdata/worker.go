package worker

import (
	"context"
	"fmt"
	"time"

	"github.com/cordon/cordon/kernel/store"
)

type Settings struct {
	Host string `json:"host"`
}

//cordon:settings
var Config Settings

// Write stores a key and counts it, and may set an alarm of that name.
func Write(ctx context.Context, key string, size int, alarm bool) error {
	return store.Update(ctx, func(tx *store.Tx) error {
		tx.Add("writes", 1)
		if alarm {
			tx.SetAlarm(key, time.Second, nil)
		}
		return tx.Put("write/"+key, make([]byte, size))
	})
}

func Read(ctx context.Context, key string) (found bool, err error) {
	_, found, err = store.Get(ctx, "write/"+key)
	return found, err
}

func Set(ctx context.Context, name string, after time.Duration) error {
	return store.Update(ctx, func(tx *store.Tx) error { return tx.SetAlarm(name, after, nil) })
}

//cordon:every 1s
func Tick(ctx context.Context) error {
	_, err := store.Add(ctx, "tick/"+Config.Host, 1)
	return err
}

// Ring counts the rings of each alarm on each host. The first of "long" goes on until the store fails.
//
//cordon:alarm
func Ring(ctx context.Context, a store.Alarm) error {
	_, err := store.Add(ctx, fmt.Sprintf("rang/%s/%s", a.Name, Config.Host), 1)
	for err == nil && a.Name == "long" && a.Attempt == 1 {
		time.Sleep(100 * time.Millisecond)
		_, _, err = store.Get(ctx, "writes")
	}
	return err
}
