package main

import (
	"os"
	"os/exec"
	"regexp"
	"testing"
)

// TestMain lets the test's binary be the example.
func TestMain(m *testing.M) {
	if os.Getenv("GATEWAY") != "" {
		main()
		return
	}
	m.Run()
}

var want = regexp.MustCompile(`^acme, with no token: 401 a valid token is needed
acme, with an expired token: 401 a valid token is needed
acme, with acme's token: 200 the orders of ada at acme
globex, with acme's token: 401 a valid token is needed
globex, with globex's token: 200 the orders of ada at globex
acme, with a limit of 200: 200 requests were allowed, [1-9]\d* limited and 0 lost; version 1 answered [1-9]\d*, and version 2 [1-9]\d*
globex, with a limit of 120: 120 requests were allowed, [1-9]\d* limited and 0 lost; version 1 answered [1-9]\d*, and version 2 [1-9]\d*
$`)

func TestOutput(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Dir, cmd.Env = "../..", append(os.Environ(), "GATEWAY=1")
	if out, err := cmd.CombinedOutput(); !want.Match(out) || err != nil {
		t.Errorf("got %v and\n%s", err, out)
	}
}
