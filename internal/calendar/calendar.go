// Package calendar says when a plugin's schedule falls due. Its text is untrusted.
package calendar

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

// A Schedule is an interval, or a line of cron in a zone.
type Schedule struct {
	every time.Duration
	line  *cron.SpecSchedule
}

// As in a crontab, a day of the month and a weekday are alternatives, unless one begins with a star.
var parser = cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor |
	cron.DowOrDom | cron.StepWildcard).WithMaxSearchYears(41) // the longest wait is 40, for a 29 February on one weekday

// reference is where checks of a line begin, so that they do not depend on the day.
var reference = time.Date(2028, 1, 1, 0, 0, 0, 0, time.UTC)

// Parse reads a duration, or else five fields of cron, or a word such as @daily, and then a zone.
func Parse(isCron bool, when string) (Schedule, error) {
	if !isCron {
		d, err := time.ParseDuration(when)
		if err != nil || d <= 0 {
			return Schedule{}, fmt.Errorf("%q is not a duration above zero, such as 5s or 1h30m", when)
		}
		return Schedule{every: d}, nil
	}
	words := strings.Fields(when)
	if len(words) != 6 && (len(words) != 2 || words[0][0] != '@') || strings.Contains(when, "=") {
		return Schedule{}, fmt.Errorf("%q is not five fields of cron and a zone", when)
	}
	text, name := strings.Join(words[:len(words)-1], " "), words[len(words)-1]
	parsed, err := parser.Parse(text)
	if err != nil {
		return Schedule{}, err
	}
	line, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return Schedule{}, fmt.Errorf("%q is not a line of cron", text)
	}
	if line.Location, err = time.LoadLocation(name); err != nil || name == "Local" {
		return Schedule{}, UnknownZone(name)
	}
	if line.Next(reference).IsZero() {
		return Schedule{}, errors.New("that day never comes")
	}
	return Schedule{line: line}, nil
}

// An UnknownZone is the error for a name that this process has no zone of.
type UnknownZone string

func (z UnknownZone) Error() string {
	return fmt.Sprintf("%q is not a known zone, such as Europe/Vienna", string(z))
}

// Next returns the first time after now. An interval keeps in step with last, an earlier such time or its start.
//
// A time that the zone's clocks skip comes as much later as they skip. One that they repeat
// comes once, unless the line is for every hour.
func (s Schedule) Next(last, now time.Time) time.Time {
	if s.line == nil {
		return now.Add(s.every - max(now.Sub(last), 0)%s.every)
	}
	const everyHour = 1<<24 - 1
	next := s.line.Next(now.In(s.line.Location))
	for s.line.Hour&everyHour != everyHour && repeated(next) {
		next = s.line.Next(next)
	}
	return next
}

// repeated reports whether the clocks have shown a time before.
func repeated(t time.Time) bool {
	start, _ := t.ZoneBounds()
	_, offset := t.Zone()
	_, before := start.Add(-time.Second).Zone()
	return !start.IsZero() && t.Sub(start) < time.Duration(before-offset)*time.Second
}

// Shortest returns the least time between two runs, on clocks that do not change.
func (s Schedule) Shortest() time.Duration {
	if s.line == nil {
		return s.every
	}
	line := *s.line
	line.Location = time.UTC
	least, last := time.Duration(math.MaxInt64), line.Next(reference)
	// That many span a whole day, or else the years in which weekdays and months meet in every way.
	for range 2 * 24 * 60 {
		next := line.Next(last)
		if next.IsZero() || least == time.Minute || last.Year() > reference.Year()+28 {
			break
		}
		least, last = min(least, next.Sub(last)), next
	}
	return least
}
