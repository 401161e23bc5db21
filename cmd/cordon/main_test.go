package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cordon/cordon/internal/ir"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"cordon": main})
}

func TestScripts(t *testing.T) {
	goEnv := []string{"GOCACHE", "GOMODCACHE", "GOROOT"}
	values, err := exec.Command("go", append([]string{"env"}, goEnv...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Condition: func(name string) (bool, error) {
			if name != "long" {
				return false, fmt.Errorf("unknown condition %s", name)
			}
			return os.Getenv("CORDON_LONG") != "", nil
		},
		Setup: func(env *testscript.Env) error {
			for i, value := range strings.Split(strings.TrimSpace(string(values)), "\n") {
				env.Setenv(goEnv[i], strings.TrimSpace(value))
			}
			// testscript puts the directory that holds cordon first.
			env.Setenv("ONLYCORDON", filepath.SplitList(env.Getenv("PATH"))[0])
			env.Setenv("PATH", filepath.Join(env.Getenv("GOROOT"), "bin")+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("GOPROXY", "off")
			env.Setenv("CORDON", root)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "module": makeModule, "damage": damage, "serve": serve},
	})
}

// crash matches a Go traceback, or the code internal with or without a position.
var crash = regexp.MustCompile(`\[running\]|cordon: (\S+: )?internal: `)

// exits STATUS ARG... runs cordon, and checks its exit status and that it did not crash.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	if err := ts.Exec("cordon", args[1:]...); err != nil {
		exit, ok := err.(*exec.ExitError) //nolint:errorlint // Exec does not wrap it
		if !ok {
			ts.Fatalf("%v", err)
		}
		status = exit.ExitCode()
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
	if crash.MatchString(ts.ReadFile("stderr")) {
		ts.Fatalf("cordon crashed")
	}
}

// makeModule is module NAME, which makes the current directory a module that requires this checkout of Cordon.
func makeModule(ts *testscript.TestScript, _ bool, args []string) {
	const path = "github.com/cordon/cordon"
	root := ts.Getenv("CORDON")
	mod := strings.Replace(ts.ReadFile(filepath.Join(root, "go.mod")), path, args[0], 1)
	mod += "\nrequire " + path + " v0.0.0\nreplace " + path + " => " + strconv.Quote(root) + "\n"
	ts.Check(os.WriteFile(ts.MkAbs("go.mod"), []byte(mod), 0o666))
	ts.Check(os.WriteFile(ts.MkAbs("go.sum"), []byte(ts.ReadFile(filepath.Join(root, "go.sum"))), 0o666))
}

// damage HOW FROM TO copies a file, and changes it in the named way.
func damage(ts *testscript.TestScript, _ bool, args []string) {
	data := []byte(ts.ReadFile(args[1]))
	switch args[0] {
	case "truncate":
		data = data[:len(data)/2]
	case "flip":
		data[len(data)/2] ^= 0x40
	case "version":
		body, err := ir.Unframe(data)
		ts.Check(err)
		data = ir.Frame(ir.FormatVersion+1, body)
	case "forge": // the signatures of FROM, on the contents of TO
		_, seals, err := ir.Unwrap(data)
		ts.Check(err)
		data = ir.Wrap([]byte(ts.ReadFile(args[2])), seals)
	case "windows":
		data = []byte("\uFEFF" + strings.ReplaceAll(string(data), "\n", "\r\n"))
	default:
		ts.Fatalf("unknown damage %s", args[0])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[2]), data, 0o666))
}

func TestInterrupt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "spin.go")
	if err := os.WriteFile(path, []byte("package main\nfunc main() { println(); for {} }\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	stderr := &cancelOnWrite{cancel: cancel}
	got := newApp(io.Discard, stderr).execute(ctx, []string{"run", "--timeout", "1m", "--fuel", "1000000000000", path})
	if got != exitInterrupted || !strings.Contains(stderr.text, "call.canceled") {
		t.Errorf("exit status %d, and %q", got, stderr.text)
	}
}

type cancelOnWrite struct {
	text   string
	cancel func()
}

func (w *cancelOnWrite) Write(p []byte) (int, error) {
	w.cancel()
	w.text += string(p)
	return len(p), nil
}
