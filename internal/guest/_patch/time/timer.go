package time

import "github.com/cordon/cordon/internal/guest/rt"

// An alarm is an event that the scheduler delivers.
type alarm struct {
	when, period int64
	serial       uint64    // orders those that are due together
	heap         *alarms   // nil unless it is pending
	index        int       // in heap
	ring         func()    // must not park; nil if c is to be sent the time
	c            chan Time // has room for one
}

var serials uint64

// alarms are those of one run, and implement rt.Timers.
type alarms struct {
	run   *rt.Run
	list  []*alarm // a heap, soonest first
	funcs int      // how many of them have a ring
}

func alarmsOf(r *rt.Run) *alarms {
	if r.Timers == nil {
		r.Timers = &alarms{run: r}
	}
	return r.Timers.(*alarms)
}

func (a *alarm) before(b *alarm) bool {
	return a.when < b.when || a.when == b.when && a.serial < b.serial
}

// settle puts a at index i of the heap, or as far up or down as it belongs.
func (h *alarms) settle(a *alarm, i int) {
	list := h.list
	move := func(from int) {
		list[i] = list[from]
		list[i].index, i = i, from
	}
	for i > 0 && a.before(list[(i-1)/2]) {
		move((i - 1) / 2)
	}
	for child := 2*i + 1; child < len(list); child = 2*i + 1 {
		if child+1 < len(list) && list[child+1].before(list[child]) {
			child++
		}
		if !list[child].before(a) {
			break
		}
		move(child)
	}
	list[i], a.index = a, i
}

func (h *alarms) insert(a *alarm) {
	a.heap, h.list = h, append(h.list, a)
	h.settle(a, len(h.list)-1)
	if a.ring != nil {
		h.funcs++
	}
}

func (h *alarms) add(a *alarm, when int64) {
	serials++
	a.when, a.serial = when, serials
	h.insert(a)
}

func (h *alarms) remove(a *alarm) {
	n := len(h.list) - 1
	last := h.list[n]
	h.list[n], h.list, a.heap = nil, h.list[:n], nil
	if last != a {
		h.settle(last, a.index)
	}
	if a.ring != nil {
		h.funcs--
	}
}

// arm tells the host of the soonest alarm, or that there is none.
func (h *alarms) arm(now int64) {
	if len(h.list) == 0 {
		h.run.Timers = nil
		h.run.SetAlarm(-1, false)
		return
	}
	h.run.SetAlarm(max(h.Soonest()-now, 0), h.funcs > 0)
}

func (h *alarms) Soonest() int64 { return h.list[0].when }

func (h *alarms) MoveTo(r *rt.Run) {
	to := alarmsOf(r)
	for _, a := range h.list {
		to.insert(a)
	}
}

func (h *alarms) Ring() { h.ringAt(readClock()) }

func (h *alarms) ringAt(wall, now int64) {
	for len(h.list) > 0 && h.Soonest() <= now {
		a, late := h.list[0], now-h.Soonest()
		h.remove(a)
		if a.period > 0 {
			h.add(a, later(now, Duration(a.period-late%a.period)))
		}
		if a.ring != nil {
			a.ring()
			continue
		}
		select {
		case a.c <- instant(wall-late, now-late):
		default:
		}
	}
	h.arm(now)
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
	if h := a.heap; h != nil {
		pending = true
		h.remove(a)
		// Otherwise the host's alarm is early at worst, which spares a reading of the clock.
		if len(h.list) == 0 {
			h.arm(0)
		}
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
	h := alarmsOf(rt.ActiveRun())
	h.add(a, later(now, d))
	rt.Hold()
	h.ringAt(wall, now)
	rt.Release()
	return pending
}

func Sleep(d Duration) {
	if d > 0 {
		g := rt.Current()
		_, now := readClock()
		h := alarmsOf(rt.ActiveRun())
		h.add(&alarm{ring: func() { rt.Ready(g) }}, later(now, d))
		h.arm(now)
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
