package time

import "github.com/cordon/cordon/internal/guest/rt"

// An alarm is an event that the scheduler delivers.
type alarm struct {
	when, period int64
	serial       uint64    // orders those that are due together
	place        int       // one more than its index in alarms, or 0
	ring         func()    // must not park; nil if c is to be sent the time
	c            chan Time // has room for one
}

var (
	alarms  []*alarm // a heap, soonest first
	serials uint64
	steps   int      // of the scheduler, since it last read the clock
	stride  int      // the steps from one such reading to the next
	polled  int64    // the last of them
	nap     Duration // the last wait while async calls were running too
)

const (
	// Reading the clock is a host call, so a busy scheduler adapts its stride to do it about this often.
	pollEvery = 250 * Microsecond
	maxStride = 1024
	// logicalStep is what a step of the scheduler takes on a logical clock.
	logicalStep = 100 * Nanosecond
)

func (a *alarm) before(b *alarm) bool {
	return a.when < b.when || a.when == b.when && a.serial < b.serial
}

// settle puts a at index i of the heap, or as far up or down as it belongs.
func (a *alarm) settle(i int) {
	move := func(from int) {
		alarms[i] = alarms[from]
		alarms[i].place, i = i+1, from
	}
	for i > 0 && a.before(alarms[(i-1)/2]) {
		move((i - 1) / 2)
	}
	for child := 2*i + 1; child < len(alarms); child = 2*i + 1 {
		if child+1 < len(alarms) && alarms[child+1].before(alarms[child]) {
			child++
		}
		if !alarms[child].before(a) {
			break
		}
		move(child)
	}
	alarms[i], a.place = a, i+1
}

func (a *alarm) schedule(when int64) {
	serials++
	a.when, a.serial = when, serials
	alarms = append(alarms, a)
	a.settle(len(alarms) - 1)
	rt.WatchTimers(pollAlarms)
}

func (a *alarm) unschedule() {
	n := len(alarms) - 1
	last := alarms[n]
	alarms[n], alarms = nil, alarms[:n]
	if last != a {
		last.settle(a.place - 1)
	}
	if a.place = 0; n == 0 {
		rt.WatchTimers(nil)
	}
}

// later returns d after a monotonic time, or the end of time.
func later(now int64, d Duration) int64 {
	if sum := now + int64(max(d, 0)); sum >= now {
		return sum
	}
	return 1<<63 - 1
}

// stop reports whether it kept a from being seen to ring.
func (a *alarm) stop() (pending bool) {
	if pending = a.place != 0; pending {
		a.unschedule()
	}
	rt.Hold()
	select {
	case <-a.c:
		pending = true
	default:
	}
	rt.Release()
	return pending
}

func (a *alarm) reset(d, period Duration) (pending bool) {
	pending = a.stop()
	wall, now := readClock()
	a.period = int64(period)
	a.schedule(later(now, d))
	stride, polled = 1, now
	rt.Hold()
	ringAlarms(wall, now)
	rt.Release()
	return pending
}

func pollAlarms(idle bool) {
	if steps++; !idle && steps < stride {
		return
	}
	if logical {
		lastReading = later(lastReading, Duration(steps)*logicalStep)
	}
	wall, now := readClock()
	if idle || Duration(now-polled) > 4*pollEvery {
		stride = 1
	} else if Duration(now-polled) < pollEvery {
		stride = min(2*stride, maxStride)
	}
	if steps, polled = 0, now; ringAlarms(wall, now) || !idle {
		nap = 0
		return
	}
	wait := Duration(alarms[0].when - now)
	switch {
	case logical && rt.CallsRunning():
		rt.AwaitCall() // or every timeout would beat every reply
	case logical:
		lastReading = alarms[0].when
	case rt.CallsRunning():
		// No one instruction waits for both, so look for replies ever less often.
		nap = min(nap+nap/4+50*Microsecond, 5*Millisecond)
		pause(int64(min(wait, nap)))
	default:
		pause(int64(wait))
	}
}

// ringAlarms delivers those that are due, and reports whether there were any.
func ringAlarms(wall, now int64) (rang bool) {
	for len(alarms) > 0 && alarms[0].when <= now {
		a, late := alarms[0], now-alarms[0].when
		a.unschedule()
		if a.period > 0 {
			a.schedule(later(now, Duration(a.period-late%a.period)))
		}
		if rang = true; a.ring != nil {
			a.ring()
			continue
		}
		select {
		case a.c <- instant(wall-late, now-late):
		default:
		}
	}
	return rang
}

func Sleep(d Duration) {
	if d > 0 {
		g := rt.Current()
		_, now := readClock()
		(&alarm{ring: func() { rt.Ready(g) }}).schedule(later(now, d))
		rt.Park("sleep")
	}
}

type Timer struct {
	C     <-chan Time
	alarm *alarm
}

func NewTimer(d Duration) *Timer {
	a := &alarm{c: make(chan Time, 1)}
	a.reset(d, 0)
	return &Timer{a.c, a}
}

func After(d Duration) <-chan Time { return NewTimer(d).C }

func AfterFunc(d Duration, f func()) *Timer {
	a := &alarm{ring: func() { go f() }}
	a.reset(d, 0)
	return &Timer{alarm: a}
}

func (t *Timer) Stop() bool {
	if t.alarm == nil {
		panic("time: Stop called on uninitialized Timer")
	}
	return t.alarm.stop()
}

func (t *Timer) Reset(d Duration) bool {
	if t.alarm == nil {
		panic("time: Reset called on uninitialized Timer")
	}
	return t.alarm.reset(d, 0)
}

type Ticker struct {
	C     <-chan Time
	alarm *alarm
}

func NewTicker(d Duration) *Ticker {
	if d <= 0 {
		panic("non-positive interval for NewTicker")
	}
	a := &alarm{c: make(chan Time, 1)}
	a.reset(d, d)
	return &Ticker{a.c, a}
}

func Tick(d Duration) <-chan Time {
	if d <= 0 {
		return nil
	}
	return NewTicker(d).C
}

func (t *Ticker) Stop() {
	if t.alarm != nil {
		t.alarm.stop()
	}
}

func (t *Ticker) Reset(d Duration) {
	if d <= 0 {
		panic("non-positive interval for Ticker.Reset")
	}
	if t.alarm == nil {
		panic("time: Reset called on uninitialized Ticker")
	}
	t.alarm.reset(d, d)
}
