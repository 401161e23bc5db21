package main

import (
	"os/exec"
	"regexp"
	"testing"
)

// The test runs the very command that the documentation gives.
func TestOutput(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "go", "run", "./examples/gameserver")
	cmd.Dir = "../.."
	out, err := cmd.CombinedOutput()
	const want = `^installed filter
installed armor
installed healer
the upgrade of armor also asks for \[world.player.read\]
replaced armor with version 2, after [1-9]\d* calls
installed runaway
(runaway lost its state: limit.fuel
){2}(runaway lost its state: limit.fuel
quarantined runaway for .*
)+
[1-9]\d* hits \(0 failed\), \d+ messages \([1-9]\d* flagged\), \d+ heals

plugin +calls +failed +refused +fuel .*
armor +[1-9]\d* +0 +0 .*
filter +[1-9]\d* +0 +0 .*
healer +[1-9]\d* +0 +0 .*
runaway +[1-9]\d* +[1-9]\d* +[1-9]\d* .*
$`
	if err != nil || !regexp.MustCompile(want).Match(out) {
		t.Errorf("error %v, and output\n%s\nwant\n%s", err, out, want)
	}
}
