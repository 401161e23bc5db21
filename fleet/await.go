package fleet

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// poll takes a census again and again until check is done or fails, or ctx ends. It waits out an outage.
func (f *Fleet) poll(ctx context.Context, check func(*census) (done bool, err error)) error {
	for wait := 20 * time.Millisecond; ; wait = min(2*wait, trialPulse) {
		start, done := time.Now(), false
		c, err := f.census(ctx)
		if err == nil {
			done, err = check(c)
		}
		if done || err != nil && !errors.Is(err, errAway) {
			return err
		}
		// A large fleet takes longer to count, and is counted less often.
		if !sleep(ctx, min(max(wait, time.Since(start)), 2*time.Second)) {
			return context.Cause(ctx)
		}
	}
}

// await waits until each host that is alive has followed a record or refused to, or a later record has overtaken it.
func (f *Fleet) await(ctx context.Context, r *record, timeout time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var reasons []string
	err := f.poll(limited, func(c *census) (bool, error) {
		reasons = nil
		waiting := false
		for _, host := range c.reports {
			// A host that has not acted on the record may still be installing what an earlier one wanted.
			p := host.Plugins[r.Name]
			switch acted, unspoken := p.Serial >= r.Serial, r.Stable == nil && !r.Removed; {
			case acted && p.Trial == "" && (p.Version == r.Stable.id() || unspoken):
			case acted && p.Refusal != "":
				reasons = append(reasons, host.Name+" refused: "+p.Refusal)
			default:
				reasons, waiting = append(reasons, host.Name+": "+cmp.Or(p.Delay, "no word yet")), true
			}
		}
		if !waiting {
			return true, nil
		}
		now, _, err := f.read(limited, r.Name)
		if err == nil && now.Serial > r.Serial {
			reasons = nil
			return true, nil
		}
		return false, err
	})
	switch {
	case ctx.Err() != nil && err != nil:
		return errorf(ErrIncomplete, "the change of %s stands, but the wait for the hosts ended: %w", r.Name, context.Cause(ctx))
	case len(reasons) > 0:
		return errorf(ErrIncomplete, "the change of %s stands, but %s did not follow; correct that, or roll back: %s", r.Name, count(len(reasons), "host"), some(reasons, "; "))
	case err != nil:
		return errorf(ErrIncomplete, "the change of %s stands, but the hosts' reports cannot be read: %w", r.Name, err)
	}
	return nil
}
