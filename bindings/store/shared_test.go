package store_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/store"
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
