package doctest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Follow carries out a page, which is named from the top of the checkout, in an empty
// directory. There cordon is on the PATH, ~/cordon is the checkout, and the go command
// has only the modules that are in its cache. Without CORDON_LONG=1 it only reads the page.
func Follow(t *testing.T, page string) {
	var goEnv map[string]string
	out, err := exec.CommandContext(t.Context(), "go", "env", "-json", "GOMOD", "GOROOT", "GOCACHE", "GOMODCACHE", "GOPATH").Output()
	check(t, err)
	check(t, json.Unmarshal(out, &goEnv))
	root := filepath.Dir(goEnv["GOMOD"])
	delete(goEnv, "GOMOD")

	text, err := os.ReadFile(filepath.Join(root, page))
	check(t, err)
	steps, err := parse(string(text))
	if err != nil || len(steps) == 0 {
		t.Fatalf("%s:%v, in %d steps", page, err, len(steps))
	}
	if os.Getenv("CORDON_LONG") == "" || runtime.GOOS == "windows" {
		t.Skip("following a tutorial needs CORDON_LONG=1 and bash")
	}

	home := t.TempDir()
	check(t, os.Symlink(root, filepath.Join(home, "cordon")))
	// The download checks each module against go.sum, so the reader needs no checksum database.
	for _, args := range [][]string{{"mod", "download"}, {"build", "-o", filepath.Join(home, "cordon-bin", "cordon"), "./cmd/cordon"}} {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir = root
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	config, _ := os.UserConfigDir()
	r := &reader{dir: t.TempDir(), trail: filepath.Join(home, "trail"), env: append(os.Environ(),
		"HOME="+home, "XDG_CONFIG_HOME="+config, "GOPROXY=off", "GOSUMDB=off", "GOWORK=off",
		"PATH="+filepath.Join(home, "cordon-bin")+":"+filepath.Join(goEnv["GOROOT"], "bin")+":"+os.Getenv("PATH"))}
	for name, value := range goEnv {
		r.env = append(r.env, name+"="+value)
	}
	for _, s := range steps {
		if err := r.take(t, s); err != nil {
			t.Errorf("%s:%d: %v", page, s.line, err)
		}
	}
}

// A reader is someone at a shell.
type reader struct {
	dir string
	env []string
	// trail is the file in which a command leaves its last directory.
	trail string
}

func (r *reader) take(t *testing.T, s step) error {
	if s.command == "" {
		return r.write(s)
	}
	cmd := exec.CommandContext(t.Context(), "bash", "-o", "pipefail", "-c", `trap 'pwd >"$0"' EXIT; `+s.command, r.trail)
	cmd.Dir, cmd.Env = r.dir, append(r.env, "PWD="+r.dir)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		return err
	}
	dir, err := os.ReadFile(r.trail)
	if err != nil {
		return err
	}
	r.dir = strings.TrimSuffix(string(dir), "\n")
	if status := cmd.ProcessState.ExitCode(); status != s.status || !matches(s.text, string(out)) {
		return fmt.Errorf("$ %s\nexits with %d and prints\n%s\nbut the page has %d and\n%s", s.command, status, out, s.status, s.text)
	}
	return nil
}

func (r *reader) write(s step) error {
	path := filepath.Join(r.dir, s.file)
	if s.append {
		old, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		s.text = string(old) + "\n" + s.text
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(s.text), 0o666)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
