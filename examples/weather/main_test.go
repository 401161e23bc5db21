package main

import (
	"os/exec"
	"regexp"
	"testing"
)

// The test runs the very command that the documentation gives.
func TestOutput(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "go", "run", "./examples/weather")
	cmd.Dir = "../.."
	out, err := cmd.CombinedOutput()
	const want = `^Vienna: 0
Cairo: 1
without the grant: policy.denied: .*Grant\("weather.current.read", cordon.HostStateRead\)
an endless loop: .*runaway.go:\d+: limit.fuel: .*
$`
	if err != nil || !regexp.MustCompile(want).Match(out) {
		t.Errorf("error %v, and output\n%s\nwant\n%s", err, out, want)
	}
}
