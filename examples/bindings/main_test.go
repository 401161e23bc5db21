package main

import (
	"os/exec"
	"regexp"
	"testing"
)

// The test runs the very command that the documentation gives.
func TestOutput(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "go", "run", "./examples/bindings")
	cmd.Dir = "../.."
	out, err := cmd.CombinedOutput()
	const want = `^audit: BindingCall binding=host.weather.currentCelsius resource=weather:Vienna outcome=ok
Vienna: mild
audit: BindingCall binding=host.weather.currentCelsius resource=weather:Cairo outcome=.+
Cairo: unknown \(weather.scope: that city is outside the grant\)
a grant that names no city: policy.grant: .*it names no city
another signature: link.mismatch: .*signature mismatch: .*float64.*
async, not allowed: policy.async: .*
async, allowed: \[25 32\]
$`
	if err != nil || !regexp.MustCompile(want).Match(out) {
		t.Errorf("error %v, and output\n%s\nwant\n%s", err, out, want)
	}
}
