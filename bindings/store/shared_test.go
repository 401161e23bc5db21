package store_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/internal/kv"
)

// A network joins hosts to one back end.
type network struct {
	backend store.Backend
	mu      sync.Mutex
	hears   []func(string)
}

func newNetwork() *network { return &network{backend: lasting{store.Memory()}} }

// A member is one host's way to a network.
type member struct {
	faulty
	network *network
	// after, if set, is called between an update and its answer.
	after func(changed bool)
}

func (n *network) join() *member { return &member{faulty: faulty{Backend: n.backend}, network: n} }

func (m *member) Update(ctx context.Context, space string, decide func(store.Snapshot) (map[string][]byte, error)) error {
	var changes map[string][]byte
	err := m.faulty.Update(ctx, space, func(s store.Snapshot) (_ map[string][]byte, err error) {
		changes, err = decide(s)
		return changes, err
	})
	if m.after != nil {
		m.after(len(changes) > 0)
	}
	return err
}

func (m *member) Listen(hear func(string)) {
	m.network.mu.Lock()
	defer m.network.mu.Unlock()
	m.network.hears = append(m.network.hears, hear)
}

func (m *member) Announce(space string) {
	m.network.mu.Lock()
	defer m.network.mu.Unlock()
	for _, hear := range m.network.hears {
		hear(space)
	}
}

func TestOtherHostsHearOfAnAlarm(t *testing.T) {
	bubble(t, func(t *testing.T) {
		n := newNetwork()
		first, second := newRig(t, n.join(), timedPolicy), newRig(t, n.join(), timedPolicy)
		second.install("p", hourly())
		synctest.Wait()
		check(t, do(first.install("p", hourly()), "Set", "a", 3*time.Second, false))
		first.close()
		second.after(10*time.Second, "00:03 a!#1")
	})
}

func TestASlowClockDoesNotRepeatASchedule(t *testing.T) {
	bubble(t, func(t *testing.T) {
		n := newNetwork()
		first, behind := newRig(t, n.join(), timedPolicy), newRig(t, n.join(), timedPolicy)
		behind.data.ShiftClock(-3 * time.Second)
		first.install("p", hourly())
		first.after(61*time.Second, "01:00 night")
		behind.install("p", hourly()) // for which that time is yet to come
		first.after(time.Minute, "")
	})
}

func TestAClockThatWasSetBackDoesNotStallASchedule(t *testing.T) {
	bubble(t, func(t *testing.T) {
		backend := lasting{store.Memory()}
		r := newRig(t, backend, timedPolicy)
		r.data.ShiftClock(time.Hour)
		r.install("p", timed())
		r.after(time.Second, "")
		r.close()
		r = newRig(t, backend, timedPolicy)
		r.install("p", timed())
		r.after(6*time.Second, "00:06 tick")
	})
}

func TestAFastClockDoesNotTakeATaskThatIsRunning(t *testing.T) {
	bubble(t, func(t *testing.T) {
		n := newNetwork()
		first, ahead := newRig(t, n.join(), timedPolicy), newRig(t, n.join(), timedPolicy)
		ahead.data.ShiftClock(5 * time.Second)
		check(t, first.data.Import(t.Context(), "p", store.Data{Entries: []store.Entry{{Key: "slow"}}}))
		first.install("p", timed())
		first.after(6*time.Second, "00:05 tick")
		ahead.install("p", timed())
		first.after(10*time.Second, "")
	})
}

func TestOnlyALeaseThatStaysLapsedIsTaken(t *testing.T) {
	slow := building("timed.go", "12 * time.Second", "40 * time.Second")()
	bubble(t, func(t *testing.T) {
		n := newNetwork()
		a, b := n.join(), n.join()
		first, second := newRig(t, a, timedPolicy), newRig(t, b, timedPolicy)
		check(t, first.data.Import(t.Context(), "p", store.Data{Entries: []store.Entry{{Key: "slow"}}}))
		first.install("p", slow)
		first.after(6*time.Second, "00:05 tick")
		second.install("p", slow)

		// The store is away for longer than a lease, and the other host reaches it first.
		a.fail(errors.New("away"))
		b.fail(errors.New("away"))
		second.after(9*time.Second+time.Second/2, "")
		b.fail(nil)
		second.after(2*time.Second, "")
		a.fail(nil)
		second.after(6*time.Second, "")

		a.fail(errors.New("dead")) // its last renewal was at 00:23
		second.after(15*time.Second, "00:33 tick")
	})
}

func TestAClaimThatIsAnsweredLateIsNotUsed(t *testing.T) {
	bubble(t, func(t *testing.T) {
		n := newNetwork()
		late, start := n.join(), time.Now()
		late.after = func(changed bool) {
			if changed && time.Since(start) == 5*time.Second {
				time.Sleep(12 * time.Second)
			}
		}
		first, second := newRig(t, late, timedPolicy), newRig(t, n.join(), timedPolicy)
		first.install("p", timed())
		first.after(6*time.Second, "")
		second.install("p", timed())
		second.after(13*time.Second, "00:15 tick")
	})
}

// repeating is a back end that runs each function twice, as one does that has lost a race.
type repeating struct{ store.Backend }

func (r repeating) View(ctx context.Context, space string, read func(store.Snapshot) error) error {
	return r.Backend.View(ctx, space, func(s store.Snapshot) error { return errors.Join(read(s), read(s)) })
}

func (r repeating) Update(ctx context.Context, space string, decide func(store.Snapshot) (map[string][]byte, error)) error {
	return r.Backend.Update(ctx, space, func(s store.Snapshot) (map[string][]byte, error) {
		_, _ = decide(s)
		return decide(s)
	})
}

func TestWorkThatIsRepeatedIsChargedOnce(t *testing.T) {
	fuel := func(backend store.Backend) int64 {
		var used cordon.Usage
		p := newRig(t, backend, policy).install("p", bank())
		check(t, do(p, "Move", "a", "b", ""))
		check(t, do(p, "Move", "a", "b", "", cordon.WithUsage(&used)))
		return used.Fuel
	}
	if once, twice := fuel(store.Memory()), fuel(repeating{store.Memory()}); once != twice {
		t.Errorf("it cost %d, and %d with repeats", once, twice)
	}
}

func TestARollOutDoesNotRepeatASchedule(t *testing.T) {
	later := building("timed.go", "every 5s", "every 6s", `"tick"`, `"new"`)()
	bubble(t, func(t *testing.T) {
		n := newNetwork()
		away := n.join()
		first, second := newRig(t, n.join(), timedPolicy), newRig(t, away, timedPolicy)
		first.install("p", timed())
		second.install("p", timed())
		first.after(time.Second, "")
		newRig(t, n.join(), timedPolicy).install("p", later)
		first.after(time.Second, "")
		away.fail(errors.New("away")) // so that it does not see the first call made
		first.after(5500*time.Millisecond, "00:05 tick, 00:07 new")
		away.fail(nil)
		first.after(15*time.Second, "00:10 tick, 00:13 new, 00:15 tick, 00:19 new, 00:20 tick")
	})
}

func TestARollOutDoesNotSkipASchedule(t *testing.T) {
	renamed := building("timed.go", "every 5s", "every 1h", "func Nightly", "func Daily", "1 1 * * *", "1 9 * * *")()
	bubble(t, func(t *testing.T) {
		n := newNetwork()
		old, canary := newRig(t, n.join(), timedPolicy), newRig(t, n.join(), timedPolicy)
		old.install("p", hourly())
		old.after(30*time.Second, "")
		canary.install("p", renamed)
		old.after(time.Minute, "01:00 night")
	})
}

func TestARollBackDoesNotPutOffASchedule(t *testing.T) {
	other := building("timed.go", "every 5s", "every 7s")()
	bubble(t, func(t *testing.T) {
		r := newRig(t, newNetwork().join(), timedPolicy)
		r.install("p", timed())
		r.after(time.Second, "")
		r.install("p", other)
		r.after(2*time.Second, "")
		r.install("p", timed())
		r.after(6*time.Second, "00:05 tick")
	})
}

func TestAScheduleThatWasReplacedLongAgoBeginsAnew(t *testing.T) {
	other := building("timed.go", "every 5s", "every 100s")()
	bubble(t, func(t *testing.T) {
		r := newRig(t, newNetwork().join(), timedPolicy)
		r.install("p", timed())
		r.after(time.Second, "")
		r.install("p", other)
		r.after(101*time.Second, "01:00 night, 01:41 tick")
		r.install("p", timed())
		r.after(6*time.Second, "01:47 tick")
	})
}

func TestTheSchedulesOfPastVersionsDoNotPileUp(t *testing.T) {
	bubble(t, func(t *testing.T) {
		m := newNetwork().join()
		check(t, m.Update(t.Context(), "p", func(s store.Snapshot) (map[string][]byte, error) {
			space := kv.Open(s, 1)
			for i := range 300 {
				space.SetTask(fmt.Sprint("Past", i), kv.Task{When: "every 1h", Due: 1})
			}
			return space.Changes(), nil
		}))
		r := newRig(t, m, timedPolicy)
		r.install("p", timed())
		r.after(6*time.Second, "00:05 tick")
		check(t, m.View(t.Context(), "p", func(s store.Snapshot) error {
			if space := kv.Open(s, 1); len(space.Tasks("")) > 3 {
				t.Errorf("it keeps %d tasks", len(space.Tasks("")))
			}
			return nil
		}))
	})
}
