package main

import (
	"os/exec"
	"regexp"
	"testing"
)

// The test runs the very command that the documentation gives.
func TestOutput(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "go", "run", "./examples/webfiles")
	cmd.Dir = "../.."
	out, err := cmd.CombinedOutput()
	const want = `^fetched, stored and read back: Vienna, 24 °C
a redirect to a host outside the grant was denied
    Get ".*/moved": after a redirect: denied: the grant does not name the host elsewhere.weather.test
\.\./secret was denied
    read \.\./secret: denied: .*
$`
	if err != nil || !regexp.MustCompile(want).Match(out) {
		t.Errorf("error %v, and output\n%s\nwant\n%s", err, out, want)
	}
}
