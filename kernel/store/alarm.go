package store

import (
	"time"

	"github.com/cordon/cordon/internal/kv"
)

// An Alarm is what a plugin's //cordon:alarm function takes.
//
//	//cordon:alarm
//	func Ring(ctx context.Context, alarm store.Alarm) error
//
// It rings at least once, and so the function must bear being repeated. Until that returns no
// error, it rings again after a second, and then after twice as long each time, up to an hour.
// A plugin's alarms ring one at a time, in the order that they are due.
type Alarm struct {
	Name string
	Data []byte
	// Attempt counts from 1.
	Attempt int
}

// SetAlarm makes an alarm ring after a while, in place of any with that name, even one that
// is ringing. A name is like a key and the data like a value, and they count toward the quotas.
func (tx *Tx) SetAlarm(name string, after time.Duration, data []byte) error {
	return tx.setAlarm(kv.Write{Op: kv.OpAlarm, Key: name, Value: data, Time: int64(after)})
}

// SetAlarmAt is [Tx.SetAlarm] for a time on the host's clock.
func (tx *Tx) SetAlarmAt(name string, at time.Time, data []byte) error {
	return tx.setAlarm(kv.Write{Op: kv.OpAlarmAt, Key: name, Value: data, Time: kv.Nanos(at)})
}

// setAlarm builds only in a plugin that can hear one.
//
//cordon:needs alarm
func (tx *Tx) setAlarm(w kv.Write) error { return tx.write(w) }

// CancelAlarm removes an alarm, if it is set.
func (tx *Tx) CancelAlarm(name string) error { return tx.write(kv.Write{Op: kv.OpCancel, Key: name}) }

// HasAlarm reports whether an alarm is set and has not begun to ring.
func (tx *Tx) HasAlarm(name string) (bool, error) {
	_, found, err := tx.lookup(target{name, true})
	return found, err
}
