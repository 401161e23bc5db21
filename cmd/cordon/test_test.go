package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"golang.org/x/tools/txtar"
)

// combined runs a command in dir, and returns all its output and its exit status.
func combined(t *testing.T, dir, name string, args ...string) (string, int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

var (
	duration = regexp.MustCompile(`\d+\.\d+s|\(cached\)`)
	// Go's own testing package reports these from its own files.
	goPosition = regexp.MustCompile(`\w+\.go:\d+(: test executed panic|: disallowed whitespace)`)
)

// suiteModule returns the directory of the module suite, which has the files of some archives in testdata.
func suiteModule(t *testing.T, names ...string) string {
	archive := &txtar.Archive{Files: []txtar.File{{Name: "go.mod", Data: []byte("module suite\n\ngo 1.26\n")}}}
	for _, name := range names {
		more, err := txtar.ParseFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		archive.Files = append(archive.Files, more.Files...)
	}
	files, err := txtar.FS(archive)
	root := t.TempDir()
	if err = errors.Join(err, os.CopyFS(root, files)); err != nil {
		t.Fatal(err)
	}
	return root
}

func TestTestPrintsWhatGoDoes(t *testing.T) {
	t.Parallel()
	root := suiteModule(t, "suite.txtar")
	lines := []string{"calc: -v -short", ".: ./..."}
	if os.Getenv("CORDON_LONG") != "" {
		lines = append(lines,
			"calc:", "calc: -v -failfast", "calc: -list .", "calc: --v=true -run=Names/^a -skip Names/a#01|Pass",
			"calc: -v -run TestNames/b.c/deep|Example.*wrong|FuzzAdd/first", "calc: -run Nothing", "calc: -v -count 2 -run Skip|Parallel|FuzzAdd|ExampleAdd$",
			".: suite/calc -run TestNames/nothing", ".: -v ./command ./only ./user", "command: -short", "user:")
	}
	for _, line := range lines {
		t.Run(line, func(t *testing.T) {
			dir, flags, _ := strings.Cut(line, ":")
			args := append([]string{"test"}, strings.Fields(flags)...)
			run := func(name string, args ...string) (string, int) {
				out, status := combined(t, filepath.Join(root, dir), name, args...)
				return goPosition.ReplaceAllString(duration.ReplaceAllString(out, "0s"), "$1"), status
			}
			want, wantStatus := run("go", append(args, "-vet=off")...)
			if strings.Contains(flags, "-list") { // for which Cordon runs nothing, not even TestMain
				want = strings.NewReplacer("before true false\n", "", "after 0\n", "").Replace(want)
			}
			if got, status := run("cordon", args...); got != want || status != wantStatus {
				t.Errorf("exit status %d, want %d\n%s", status, wantStatus, diff.Diff("cordon", []byte(got), "go", []byte(want)))
			}
		})
	}
}

func TestEscaper(t *testing.T) {
	var b strings.Builder
	const text = "ok  \té\x1b[2J\r\n\xff"
	if n, err := (escaper{&b}).Write([]byte(text)); n != len(text) || err != nil || b.String() != "ok  \té\\x1b[2J\\r\n\\xff" {
		t.Errorf("wrote %d bytes as %q: %v", n, b.String(), err)
	}
}
