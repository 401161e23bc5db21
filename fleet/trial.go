package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
)

// A Trial says how [Fleet.Push] tests a version. Its zero value is the default.
//
// A version passes once every canary has run it for Observe, they have had MinCalls between them,
// and their rate of failure is at most the old version's and Tolerance. A call that is refused has failed.
// It fails at once if a canary refuses it, quarantines it or stops reporting, or if its rate is higher
// by more than chance would explain. Otherwise it fails at Timeout, so with no traffic it does not pass.
//
// The old version's rate is that of the other hosts during the trial. If they had fewer than MinCalls,
// it is that of all hosts before the trial; and if those were too few as well, zero.
type Trial struct {
	// Canaries is how many hosts try the version. The default is a tenth, rounded up.
	Canaries int
	// Hosts names the canaries instead.
	Hosts []string
	// Observe is 30 s by default.
	Observe time.Duration
	// MinCalls is 100 by default.
	MinCalls int64
	// AllowIdle lets a version pass on fewer calls, or none. A plugin's first version always may.
	AllowIdle bool
	// Tolerance is 0.01 by default, which lets a rate of 2% become 3%.
	Tolerance float64
	// Timeout bounds the trial, and then the wait for the other hosts. The default is 5 min more than Observe.
	Timeout time.Duration
	// Skip gives the version to every host at once, and to a fleet that has none yet.
	Skip bool
	// Progress, if set, is given a line for people at each step.
	Progress func(string)
}

func (t Trial) withDefaults() (Trial, error) {
	t.Observe, t.MinCalls, t.Tolerance = cmp.Or(t.Observe, 30*time.Second), cmp.Or(t.MinCalls, 100), cmp.Or(t.Tolerance, 0.01)
	t.Timeout = cmp.Or(t.Timeout, t.Observe+5*time.Minute)
	switch {
	case t.Canaries < 0 || t.Observe < 0 || t.MinCalls < 0 || t.Timeout < 0:
		return t, errorf(ErrInvalid, "a trial's numbers and times cannot be negative")
	case !(t.Tolerance > 0 && t.Tolerance < 1):
		return t, errorf(ErrInvalid, "the tolerance is %v; give a fraction below 1, such as 0.01 for 1%%", t.Tolerance)
	case t.Canaries > 0 && len(t.Hosts) > 0, t.Skip && t.Canaries+len(t.Hosts) > 0:
		return t, errorf(ErrInvalid, "either give a number of canaries, or name them, or skip the trial")
	case !t.Skip && t.Timeout <= t.Observe:
		return t, errorf(ErrInvalid, "no version could be observed for %v within a timeout of %v; raise the timeout", t.Observe, t.Timeout)
	}
	return t, nil
}

// choose picks the canaries. It prefers hosts that run the stable version and have had calls of it.
func (t Trial) choose(c *census, plugin, stable string) (canaries []hostID, err error) {
	// The report of a host that was killed and started again lingers beside the new one.
	latest := map[string]*report{}
	for _, r := range c.reports {
		if other := latest[r.Name]; other == nil || r.revision > other.revision {
			latest[r.Name] = r
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(t.Hosts))) {
		if latest[name] == nil {
			return nil, errorf(ErrNotFound, "no host named %q is reporting; the status lists those that are", name)
		}
		canaries = append(canaries, latest[name].hostID)
	}
	if canaries != nil {
		return canaries, nil
	}
	if len(c.reports) == 0 {
		return nil, errorf(ErrNotFound, "no host is reporting, so none can try the version; start one, or skip the trial")
	}
	demerits := func(r *report) (n int) {
		p := r.Plugins[plugin]
		for _, bad := range []bool{latest[r.Name] != r, time.Since(r.written) > c.hostTimeout/2, p.Version != stable, p.Tally.Calls == 0} {
			if n *= 2; bad {
				n++
			}
		}
		return n
	}
	rank := map[*report]int{}
	for _, r := range c.reports {
		rank[r] = demerits(r)
	}
	hosts := slices.SortedStableFunc(slices.Values(c.reports), func(a, b *report) int { return cmp.Compare(rank[a], rank[b]) })
	for _, r := range hosts[:min(len(hosts), cmp.Or(t.Canaries, (len(hosts)+9)/10))] {
		canaries = append(canaries, r.hostID)
	}
	return canaries, nil
}

// watch follows the canaries' reports until the version has passed, and says on what evidence.
func (p *push) watch(ctx context.Context) (verdict string, err error) {
	limited, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	lacking := "the canaries have not reported"
	var passed *census // the first in which the version passed
	lastWord := time.Now()
	err = p.fleet.poll(limited, func(c *census) (bool, error) {
		j := p.judge(c)
		if lacking = j.lacking; j.failure != nil || j.lacking != "" {
			if passed = nil; time.Since(lastWord) > 10*time.Second && j.failure == nil {
				p.progress("waiting: %s", lacking)
				lastWord = time.Now()
			}
			return false, j.failure
		}
		// A canary may have died since its last report, and of this version. So each must report once more.
		if passed == nil {
			passed = c
		}
		verdict, lacking = "passed: "+j.evidence, "a canary has gone silent"
		return !slices.ContainsFunc(p.canaries, func(id hostID) bool { return c.find(id).revision <= passed.find(id).revision }), nil
	})
	if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) && limited.Err() != nil {
		err = fmt.Errorf("after %v, %s", p.Timeout, lacking)
	}
	return verdict, err
}

// A judgement is a failure, or what is lacking so far, or neither and so a pass.
type judgement struct {
	failure           error
	lacking, evidence string
}

func (p *push) judge(c *census) (j judgement) {
	var seen tally
	var longest time.Duration
	first := p.old == nil
	for _, id := range p.canaries {
		host := c.find(id)
		if host == nil {
			return judgement{failure: fmt.Errorf("the canary %s died, left or went silent; find out why, and push again", id.Name)}
		}
		// A fleet that has lost its bucket has no stable version, but its hosts still run one.
		first = first && p.before.find(id).Plugins[p.name].Version == ""
		switch r := host.Plugins[p.name]; {
		case r.Serial >= p.started && r.Refusal != "":
			return judgement{failure: errorf(ErrRefused, "%s refused it: %s", id.Name, r.Refusal)}
		case r.Trial != p.id:
			j.lacking = id.Name + " has not installed it"
			if r.Delay != "" {
				j.lacking += ": " + r.Delay
			}
		case r.Quarantined:
			return judgement{failure: fmt.Errorf("%s quarantined it, and %d of its %s there failed", id.Name, r.Tally.Failed, count(r.Tally.Calls, "call"))}
		default:
			if seen, longest = seen.plus(r.Tally), max(longest, r.Age); r.Age < p.Observe && j.lacking == "" {
				j.lacking = fmt.Sprintf("%s has run it for %v of %v", id.Name, r.Age.Round(time.Second), p.Observe)
			}
		}
	}
	old := p.baseline(c)
	j.evidence = fmt.Sprintf("%d of %s failed", seen.Failed, count(seen.Calls, "call"))
	if old.Calls > 0 {
		j.evidence += fmt.Sprintf(" (%.1f%%, against %.1f%% of the old version's)", 100*seen.rate(), 100*old.rate())
	}
	limit := min(old.rate()+p.Tolerance, 1)
	expected := limit * float64(seen.Calls)
	enough := seen.Calls >= p.MinCalls || p.AllowIdle || first
	// The other hosts report less often than canaries do, so their calls may be yet to show.
	compared := old.Calls > 0 || first || longest > c.hostTimeout/2
	// Both rates are samples. Chance explains up to three standard errors of their difference.
	variance := expected * (1 - limit)
	if old.Calls > 0 {
		variance += math.Pow(float64(seen.Calls), 2) * old.rate() * (1 - old.rate()) / float64(old.Calls)
	}
	switch {
	case enough && compared && float64(seen.Failed) > expected+3*math.Sqrt(variance)+1:
		j.failure = errors.New(j.evidence)
	case j.lacking != "":
	case !enough:
		j.lacking = fmt.Sprintf("it has had %d of the %s that are needed; send the canaries traffic, or allow an idle trial", seen.Calls, count(p.MinCalls, "call"))
	case float64(seen.Failed) > expected, seen.Calls > 0 && seen.Failed == seen.Calls:
		// While everything fails, as in an outage, nothing shows that the version works.
		j.lacking = j.evidence
	}
	return j
}

// baseline returns the calls of the old version to compare with, or none if there are too few.
func (p *push) baseline(c *census) tally {
	var before, during tally
	old, began := p.old.id(), map[hostID]tally{}
	for _, host := range p.before.reports {
		if r := host.Plugins[p.name]; r.Version == old {
			before, began[host.hostID] = before.plus(r.Tally), r.Tally
		}
	}
	for _, host := range c.reports {
		if r := host.Plugins[p.name]; r.Version == old && !slices.Contains(p.canaries, host.hostID) {
			during = during.plus(r.Tally.since(began[host.hostID]))
		}
	}
	for _, t := range []tally{during, before} {
		if t.Calls >= p.MinCalls {
			return t
		}
	}
	return tally{}
}
