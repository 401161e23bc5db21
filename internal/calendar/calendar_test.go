package calendar

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func parse(t *testing.T, when string) Schedule {
	t.Helper()
	s, err := Parse(strings.Contains(when, " "), when)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestNext(t *testing.T) {
	for _, c := range []struct{ name, when, from, want string }{
		{"an interval", "90m", "2027-01-01 00:00", "01-01 01:30, 01-01 03:00"},
		{"a word", "@daily Asia/Kolkata", "2027-01-01 00:00", "01-01 18:30, 01-02 18:30"},
		{"either day", "0 0 13 * FRI UTC", "2027-01-07 00:00", "01-08 00:00, 01-13 00:00, 01-15 00:00"},
		{"over a century's missing leap day", "0 0 29 2 * UTC", "2096-03-01 00:00", "02-29 00:00"},
		{"a date that must be a Sunday", "0 0 1 3 */7 UTC", "2026-03-02 00:00", "03-01 00:00"},
		{"a leap day that must be", "0 0 29 2 */7 UTC", "2088-03-01 00:00", "02-29 00:00"},
		{"into summer", "0 3 * * * Europe/Vienna", "2027-03-27 00:00", "03-27 02:00, 03-28 01:00, 03-29 01:00"},
		{"a time that is skipped", "30 2 * * * Europe/Vienna", "2027-03-27 00:00", "03-27 01:30, 03-28 01:30, 03-29 00:30"},
		{"one that is skipped onto another", "30 2,3 * * * Europe/Vienna", "2027-03-28 00:00", "03-28 01:30, 03-29 00:30"},
		{"a time that is repeated", "30 2 * * * Europe/Vienna", "2027-10-30 00:00", "10-30 00:30, 10-31 00:30, 11-01 01:30"},
		{"hourly as it repeats", "0 * * * * Europe/Vienna", "2027-10-30 23:30", "10-31 00:00, 10-31 01:00, 10-31 02:00"},
		{"hourly as it skips", "0 * * * * America/New_York", "2027-03-14 05:30", "03-14 06:00, 03-14 07:00, 03-14 08:00"},
		{"a midnight that is skipped", "0 0 * * * America/Sao_Paulo", "2018-11-03 12:00", "11-04 03:00, 11-05 02:00"},
		{"half an hour repeated", "45 1 * * * Australia/Lord_Howe", "2027-04-03 00:00", "04-03 14:45, 04-04 15:15"},
	} {
		s := parse(t, c.when)
		at, err := time.Parse("2006-01-02 15:04", c.from)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for range strings.Count(c.want, ",") + 1 {
			at = s.Next(at, at.Add(time.Millisecond))
			got = append(got, at.UTC().Format("01-02 15:04"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %s", c.name, got, c.want)
		}
	}
}

func TestShortest(t *testing.T) {
	for when, want := range map[string]time.Duration{
		"5s": 5 * time.Second, "* * * * * UTC": time.Minute, "*/7 * * * * UTC": 4 * time.Minute, "0 1,23 * * * UTC": 2 * time.Hour,
		"0 3 * * * Europe/Vienna": 24 * time.Hour, "0 0 13 * FRI UTC": 24 * time.Hour, "0 0 1 * * UTC": 28 * 24 * time.Hour,
	} {
		if got := parse(t, when).Shortest(); got != want {
			t.Errorf("%s: got %v, want %v", when, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, when := range []string{
		"", "UTC", "* * * * *", "* * * * * * UTC", "60 * * * * UTC", "0 0 30 2 * UTC", "0 0 * * * Local", "0 0 * * * Mars/Olympus",
		"0 0 * * * ../../etc/passwd", "@every 1s UTC", "@manual UTC", "TZ=UTC * * * * UTC",
	} {
		if _, err := Parse(true, when); err == nil {
			t.Errorf("%q was accepted", when)
		}
	}
	for _, when := range []string{"", "5", "0s", "-1s", "1d"} {
		if _, err := Parse(false, when); err == nil {
			t.Errorf("%q was accepted", when)
		}
	}
}
