package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestOutput(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatalf("%v, after\n%s", err, &out)
	}
	// A slow machine adds lines about waiting.
	got := regexp.MustCompile(`(?m)^  waiting: .*\n`).ReplaceAllString(out.String(), "")
	const trying = `  trying \w+ on \w+, of 3 hosts\n`
	const passed = trying + `  \w+ passed: 0 of \d+ calls? failed.*\n  giving \w+ to every host\n`
	costs := func(cents string) string {
		return strings.ReplaceAll(`  three seats cost N in berlin N in lisbon N in vienna\n`, "N", cents)
	}
	m := regexp.MustCompile(`^push v1\n` + passed + costs("3000") +
		`push v2\n` + passed + costs("2600") +
		`push v3\n` + trying + `  tickets \w+ was rolled back: [1-9]\d+ of \d+ calls failed.*\n` + costs("2600") +
		`push unsigned\n` + trying + `  tickets \w+ was rolled back: \w+ refused it: package.signature: .*\n` + costs("2600") +
		`the hosts sold (\d+) tickets, and the store has (\d+)\n$`).FindStringSubmatch(got)
	if m == nil || m[1] != m[2] {
		t.Fatalf("it printed\n%s", got)
	}
}
