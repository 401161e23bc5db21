package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/cordon/cordon/compiler"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// TestMain lets the test's binary be the example.
func TestMain(m *testing.M) {
	if os.Getenv("LIMITER") != "" {
		main()
		return
	}
	m.Run()
}

func example(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Dir, cmd.Env, cmd.Stderr = "../..", append(os.Environ(), "LIMITER=1"), os.Stderr
	return cmd
}

const summary = "through 200 upgrades and 50 panics, %d requests were allowed; the store has counted 1000\n"

func TestOutput(t *testing.T) {
	out, err := example(t).Output()
	if want := fmt.Sprintf(summary, 1000); string(out) != want || err != nil {
		t.Errorf("got %q, %v, want %q", out, err, want)
	}
}

// A request that is under way at a kill may be counted with nobody told. None is told and not counted.
func TestKills(t *testing.T) {
	const kills = 8
	pkg, err := compiler.Build(t.Context(), "./plugin")
	check(t, err)
	dir := t.TempDir()
	args := []string{"-store", filepath.Join(dir, "data.db"), "-package", filepath.Join(dir, "p.cordon")}
	check(t, os.WriteFile(args[3], pkg, 0o600))
	told := 0
	for kill := range kills {
		cmd := example(t, append(args, "-v")...)
		out, err := cmd.StdoutPipe()
		check(t, err)
		check(t, cmd.Start())
		for n, lines := 0, bufio.NewScanner(out); lines.Scan() && lines.Text() == "allowed"; n++ {
			if told++; n == 7*kill {
				check(t, cmd.Process.Kill())
			}
		}
		_ = cmd.Wait() // it was killed
	}
	out, err := example(t, args...).Output()
	check(t, err)
	var rest int
	if _, err := fmt.Sscanf(string(out), summary, &rest); err != nil || told+rest > 1000 || told+rest < 1000-kills*callers || told == 0 {
		t.Errorf("%d were told before the last run, which printed %q", told, out)
	}
}
