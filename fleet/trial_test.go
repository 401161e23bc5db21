package fleet

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestJudgement(t *testing.T) {
	old, canary, other := &version{Hash: "old"}, hostID{"canary", "1"}, hostID{"other", "2"}
	take := func(a, b pluginReport) *census {
		return &census{reports: []*report{
			{hostID: canary, Plugins: map[string]pluginReport{"p": a}}, {hostID: other, Plugins: map[string]pluginReport{"p": b}},
		}}
	}
	for name, c := range map[string]struct {
		before, during, seen tally // of the old version on the other host, and of the new
		idle, first, lost    bool
		want                 string
	}{
		"clean":                          {seen: tally{100, 0}, want: "pass"},
		"within the tolerance":           {seen: tally{100, 1}, want: "pass"},
		"a little worse may be chance":   {seen: tally{100, 3}, want: "wait"},
		"but not on many calls":          {seen: tally{10000, 300}, want: "fail"},
		"too few calls":                  {seen: tally{99, 0}, want: "wait"},
		"as bad as it was":               {before: tally{100, 20}, seen: tally{100, 20}, want: "pass"},
		"as bad as the others are now":   {before: tally{9000, 0}, during: tally{100, 30}, seen: tally{100, 30}, want: "pass"},
		"an old outage excuses nothing":  {before: tally{9000, 5000}, during: tally{100, 0}, seen: tally{100, 30}, want: "fail"},
		"a few old calls excuse nothing": {before: tally{2, 1}, seen: tally{100, 30}, want: "fail"},
		"the old rate is a sample too":   {during: tally{100, 16}, seen: tally{10000, 2000}, want: "wait"},
		"all fails everywhere":           {during: tally{100, 100}, seen: tally{100, 100}, want: "wait"},
		"idle":                           {idle: true, want: "pass"},
		"idle, but its one call failed":  {idle: true, seen: tally{1, 1}, want: "wait"},
		"first":                          {first: true, want: "pass"},
		"first only to a new bucket":     {first: true, lost: true, want: "wait"},
	} {
		p := &push{name: "p", id: "trial", old: old, canaries: []hostID{canary}}
		p.Trial, _ = Trial{AllowIdle: c.idle}.withDefaults()
		ran := old.id()
		if c.first {
			if p.old = nil; !c.lost {
				ran = ""
			}
		}
		p.before = take(pluginReport{Version: ran}, pluginReport{Version: ran, Tally: c.before})
		j := p.judge(take(pluginReport{Trial: "trial", Age: time.Hour, Tally: c.seen}, pluginReport{Version: ran, Tally: c.before.plus(c.during)}))
		got := "pass"
		if j.failure != nil {
			got = "fail"
		} else if j.lacking != "" {
			got = "wait"
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s: %+v", name, got, c.want, j)
		}
	}
}

func TestChoiceOfCanaries(t *testing.T) {
	c := &census{hostTimeout: time.Hour}
	add := func(name string, age time.Duration, version string, calls int64) {
		c.reports = append(c.reports, &report{
			hostID: hostID{name, fmt.Sprint(len(c.reports))}, revision: uint64(len(c.reports)), written: time.Now().Add(-age),
			Plugins: map[string]pluginReport{"p": {Version: version, Tally: tally{Calls: calls}}},
		})
	}
	add("restarted", 0, "stable", 9)
	add("overdue", 50*time.Minute, "stable", 9)
	add("behind", 0, "older", 9)
	add("restarted", 0, "stable", 0)
	add("busy", 0, "stable", 9)
	for want, trial := range map[string]Trial{
		"{busy 4}": {},
		"{busy 4} {restarted 3} {behind 2} {overdue 1} {restarted 0}": {Canaries: 9},
		"{restarted 3}": {Hosts: []string{"restarted", "restarted"}},
	} {
		got, err := trial.choose(c, "p", "stable")
		if err != nil || strings.Trim(fmt.Sprint(got), "[]") != want {
			t.Errorf("got %v and %v, want %s", got, err, want)
		}
	}
}
