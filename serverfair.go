package cordon

import (
	"context"
	"errors"
	"math"
	"time"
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
func (b *bucket) debt(now time.Time, rate int64) time.Duration {
	if b.spent <= float64(rate) {
		return 0
	}
	b.settle(now, rate)
	seconds := max(0, b.spent/float64(rate)-1)
	return time.Duration(min(math.Ceil(seconds*1e9), 1<<62))
}

// forgiveness is how many successes make up for a failure.
const forgiveness = 10

// A health decides when a version is quarantined.
type health struct {
	strikes int64 // forgiveness for each failure, less one for each success
	backoff time.Duration
	until   time.Time
	last    Code
}

func (h *health) succeed() {
	if h.strikes > 0 {
		if h.strikes--; h.strikes == 0 {
			h.backoff = 0
		}
	}
}

// fail reports whether a failure begins a quarantine. The strikes outlast that,
// so a plugin that fails again soon after goes straight back.
func (h *health) fail(now time.Time, c *installConfig, code Code) bool {
	if now.Before(h.until) {
		return false // the call began before the quarantine did
	}
	most := int64(min(c.failures, math.MaxInt32)) * forgiveness
	if h.strikes += forgiveness; h.strikes <= most-forgiveness {
		return false
	}
	h.strikes, h.last = most, code
	h.backoff = max(c.backoff, h.backoff+min(h.backoff, c.maxBackoff-h.backoff))
	h.until = now.Add(h.backoff)
	return true
}

// isOutside reports whether an error that cost an instance was not the plugin's doing.
func isOutside(ctx context.Context, err error) bool {
	switch CodeOf(err) {
	case ErrCallCanceled, ErrCallClosed, ErrServerMemory, ErrAuditFailed, ErrBindingPanic:
		return true
	case ErrLimitTime:
		return ctx.Err() != nil && errors.Is(err, context.DeadlineExceeded)
	}
	return false
}

// A delay is the cause of a refusal that will pass.
type delay time.Duration

func (d delay) Error() string {
	return "try again in " + time.Duration(d).Round(time.Millisecond).String()
}

func retryAfter(d time.Duration, err *Error) *Error {
	return causedBy(err.Fix("%v", delay(max(d, time.Millisecond))), delay(d))
}

// RetryAfter returns how long the reason for an [ErrServerThrottled] or an
// [ErrServerQuarantined] will last. It is zero for other errors.
func RetryAfter(err error) time.Duration {
	// Another error may have one among its causes, from a binding that called another plugin.
	if code := CodeOf(err); code != ErrServerThrottled && code != ErrServerQuarantined {
		return 0
	}
	d, _ := errors.AsType[delay](err)
	return time.Duration(d)
}
