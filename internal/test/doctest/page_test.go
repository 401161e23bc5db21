package doctest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		shown, output string
		want          bool
	}{
		{"", "", true},
		{"", "surprise\n", false},
		{"ok  a ...s\n", "ok \ta\t0.1s", true},
		{"a ...\n", "a b\nc\n", false},
		{"a\n...\nd\n", "a\nb\n\nc\nd\n", true},
		{"a\n...\nd\n", "a\nd\n", true},
		{"a\n...\nd\n", "a\nb\n", false},
		{"a.c\n", "abc\n", false},
	} {
		if matches(c.shown, c.output) != c.want {
			t.Errorf("%q and %q: want %v", c.shown, c.output, c.want)
		}
	}
}

func TestNoBlockIsPassedOver(t *testing.T) {
	for _, page := range []string{"```go\nx\n```", "```\nx\n```", "```console\nx\n```", "```go file=\n```", "```go file=x\n", "- a\n  ```console\n  $ x\n  ```"} {
		if _, err := parse(page); err == nil {
			t.Errorf("%q is accepted", page)
		}
	}
}

func TestSteps(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil || filepath.Separator != '/' {
		t.Skip("it needs bash on Unix")
	}
	steps, err := parse(strings.ReplaceAll(`
'''text file=d/f
one
'''
'''text append=d/f
two
'''
'''sh untested
false
'''
'''console
$ cd d
$ cat f
one
two
$ exit 3 # exits 3
$ false # wrong
$ true # wrong # exits 1
$ echo a # wrong
b
'''
`, "'''", "```"))
	if err != nil || len(steps) != 8 {
		t.Fatal(steps, err)
	}
	r := &reader{dir: t.TempDir(), env: os.Environ(), trail: filepath.Join(t.TempDir(), "trail")}
	for _, s := range steps {
		if err := r.take(t, s); (err != nil) != strings.Contains(s.command, "wrong") {
			t.Errorf("line %d: %v", s.line, err)
		}
	}
}
