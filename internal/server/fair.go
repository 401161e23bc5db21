package server

import (
	"errors"
	"math"
	"time"

	"github.com/cordon/cordon/internal/diag"
)

// A bucket meters fuel by the second. The zero bucket is full.
type bucket struct {
	spent float64 // and not yet earned back
	at    time.Time
}

func (b *bucket) settle(now time.Time, rate int64) {
	if now.After(b.at) {
		b.spent, b.at = max(0, b.spent-now.Sub(b.at).Seconds()*float64(rate)), now
	}
}

func (b *bucket) spend(now time.Time, rate, fuel int64) {
	b.settle(now, rate)
	b.spent += float64(fuel)
}

// debt returns how long it will be until the bucket is no longer overdrawn.
func (b *bucket) debt(now time.Time, rate int64) time.Duration { return b.excess(now, rate, rate) }

// excess returns how long it will be until no more than some fuel is spent.
func (b *bucket) excess(now time.Time, rate, allowed int64) time.Duration {
	if b.spent <= float64(allowed) {
		return 0
	}
	b.settle(now, rate)
	seconds := max(0, (b.spent-float64(allowed))/float64(rate))
	return time.Duration(min(math.Ceil(seconds*1e9), 1<<62))
}

// forgiveness is how many successes make up for a failure.
const forgiveness = 10

// A health decides when a version is quarantined.
type health struct {
	strikes int64 // forgiveness for each failure, less one for each success
	backoff time.Duration
	until   time.Time
	last    diag.Code
	// ofCalls says that some of the strikes are for calls. Background work
	// cannot make up for those, since a plugin has as much of it as it likes.
	ofCalls bool
}

func (h *health) succeed(call bool) {
	if h.ofCalls && !call {
		return
	}
	if h.strikes == 1 {
		h.backoff, h.ofCalls = 0, false
	}
	h.strikes = max(0, h.strikes-1)
}

// fail reports whether a failure begins a quarantine. The strikes outlast that,
// so a plugin that fails again soon after goes straight back.
func (h *health) fail(now time.Time, c *Config, code diag.Code, call bool) bool {
	if now.Before(h.until) {
		return false // the call began before the quarantine did
	}
	most := int64(min(c.Failures, math.MaxInt32)) * forgiveness
	h.strikes += forgiveness
	h.ofCalls = h.ofCalls || call
	if h.strikes <= most-forgiveness {
		return false
	}
	h.strikes, h.last = most, code
	h.backoff = max(c.Backoff, h.backoff+min(h.backoff, c.MaxBackoff-h.backoff))
	h.until = now.Add(h.backoff)
	return true
}

// A delay is the cause of a refusal that will pass.
type delay time.Duration

func (d delay) Error() string {
	return "try again in " + time.Duration(d).Round(time.Millisecond).String()
}

func retryAfter(d time.Duration, err *diag.Error) *diag.Error {
	return diag.WithCause(err.Fix("%v", delay(max(d, time.Millisecond))), delay(d))
}

// RetryAfter returns the delay among an error's causes, or zero.
func RetryAfter(err error) time.Duration {
	d, _ := errors.AsType[delay](err)
	return time.Duration(d)
}
