package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
)

// eventsOf runs a command whose standard output must be lines of JSON, and returns them
// without their times, a package after another. Unless whole, output is left out too.
func eventsOf(t *testing.T, dir string, whole bool, name string, args ...string) (_ []byte, status int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || stderr.Len() > 0 || len(out) == 0 {
		t.Fatalf("%s: %v\n%s", name, err, &stderr)
	}
	streams := map[string][]byte{}
	for line := range bytes.Lines(out) {
		var e map[string]any
		if err := json.Unmarshal(line, &e); err != nil {
			t.Fatalf("%s printed %q: %v", name, line, err)
		}
		for _, key := range []string{"Time", "Elapsed"} {
			if v, ok := e[key]; ok {
				e[key] = fmt.Sprintf("%T", v)
			}
		}
		if text, ok := e["Output"].(string); ok {
			e["Output"] = goPosition.ReplaceAllString(duration.ReplaceAllString(text, "0s"), "$1")
			if !whole && !strings.HasPrefix(text, "panic: ") && !strings.HasPrefix(text, "# ") {
				continue
			} else if !whole {
				e["Output"] = strings.Fields(text)[0]
			}
		}
		line, _ = json.Marshal(e)
		subject := fmt.Sprint(e["Package"], e["ImportPath"])
		streams[subject] = append(append(streams[subject], line...), '\n')
	}
	var all []byte
	for _, subject := range slices.Sorted(maps.Keys(streams)) {
		all = append(all, streams[subject]...)
	}
	return all, cmd.ProcessState.ExitCode()
}

func TestTestHasTheEventsOfGo(t *testing.T) {
	t.Parallel()
	root := suiteModule(t, "suite.txtar", "events.txtar")
	type comparison struct {
		line string
		// whole compares the output too, which differs where it is a compiler's or a traceback.
		whole  bool
		status int
	}
	comparisons := []comparison{
		{".: -short ./calc ./user ./text ./quits", true, exitFailed},
		{".: ./panics ./broken/... ./lost", false, exitRefused},
	}
	if os.Getenv("CORDON_LONG") != "" {
		comparisons = append(comparisons, []comparison{
			{"calc:", true, exitFailed}, {"calc: -failfast", true, exitFailed}, {"calc: -run Nothing", true, exitOK},
			{"calc: -count 2 -run Skip|Parallel|FuzzAdd|ExampleAdd$", true, exitFailed}, {".: ./calc -run Nothing", true, exitOK},
			{".: ./command ./only ./user", true, exitOK}, {".: -list . ./only", true, exitOK}, {"user:", true, exitOK}, {"panics:", false, exitFailed},
		}...)
	}
	for _, c := range comparisons {
		t.Run(c.line, func(t *testing.T) {
			dir, flags, _ := strings.Cut(c.line, ":")
			dir, args := filepath.Join(root, dir), append([]string{"test", "-json", "-count=1"}, strings.Fields(flags)...)
			want, goStatus := eventsOf(t, dir, c.whole, "go", append(args, "-vet=off")...)
			got, status := eventsOf(t, dir, c.whole, "cordon", args...)
			if !bytes.Equal(got, want) || status != c.status || min(status, exitFailed) != goStatus {
				t.Errorf("exit status %d, and Go's is %d\n%s", status, goStatus, diff.Diff("cordon", got, "go", want))
			}
		})
	}
}
