// Package clock gives plugins time.Now, time.Sleep, timers, tickers and
// contexts with deadlines, on the host's clock or on a logical one.
package clock

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings"
)

// Capability is what a policy grants, with the effect [cordon.Time].
const Capability = "time.now"

const defaultStep = bindings.Duration(10 * time.Microsecond)

// A Grant holds the parameters of [Capability]. The zero Grant gives the host's clock.
type Grant struct {
	// Start, if it is set, gives each instance a logical clock that begins then.
	// It moves only by what the plugin does, so a run repeats exactly, and
	// waiting for it takes no real time.
	Start time.Time `json:"start,omitzero"`
	// Step is how far each reading moves a logical clock. The default is 10 µs.
	Step bindings.Duration `json:"step,omitempty"`
}

func (g Grant) logical() bool { return !g.Start.IsZero() }

func (g Grant) validate() error {
	switch {
	case g.logical() && (g.Start.Unix() < 0 || g.Start.Year() > 2200):
		return errors.New("start must be in the years 1970 to 2200")
	case !g.logical() && g.Step != 0:
		return errors.New("step is for a logical clock; set start too")
	}
	return nil
}

// Bindings returns the clock's bindings.
func Bindings() []cordon.Binding {
	c := clock{origin: time.Now()}
	describe := func(id string, fn any) cordon.Binding {
		return cordon.Binding{
			ID: id, Capability: Capability, Effects: cordon.Time, Cost: cordon.Cost{Fixed: 100},
			Audit: cordon.AuditSummary, Resource: "clock", Validate: Grant.validate, Func: fn,
		}
	}
	return []cordon.Binding{
		describe("cordon.clock.now", cordon.Direct(c.now)),
		describe("cordon.clock.sleep", sleep),
	}
}

type clock struct{ origin time.Time }

type query struct {
	ctx context.Context
	// last is where the plugin's monotonic clock stands. It is the whole state of
	// a logical clock, so a plugin that lies about it misleads only itself.
	last int64
}

type reading struct {
	wall, monotonic int64 // nanoseconds since 1970, and a count above zero that never falls
	logical         bool
}

func (c clock) now(q query) reading {
	g, _ := cordon.HostCallFrom(q.ctx).Params().(Grant)
	if !g.logical() {
		now := time.Now()
		return reading{now.UnixNano(), int64(now.Sub(c.origin)) + 1, false}
	}
	last := max(q.last, 0)
	return reading{add(g.Start.UnixNano(), last), add(last, int64(cmp.Or(g.Step, defaultStep))), true}
}

// add stops at the end of time. Neither number is negative.
func add(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

// sleep is called by a package of format 1 when none of its goroutines can run. Later ones set an alarm.
func sleep(ctx context.Context, d time.Duration) {
	call := cordon.HostCallFrom(ctx)
	if g, _ := call.Params().(Grant); !g.logical() {
		call.Sleep(d)
	}
}
