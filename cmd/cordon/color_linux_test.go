package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// onTerminal runs a command line with a new pseudo-terminal as its standard error, and returns what that shows.
func onTerminal(t *testing.T, args ...string) string {
	check := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer screen.Close()
	check(unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	n, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	check(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|unix.O_NOCTTY, 0)
	check(err)
	go func() {
		defer terminal.Close()
		newApp(io.Discard, terminal).execute(t.Context(), args)
	}()
	shown, _ := io.ReadAll(screen) // it ends in an error once the terminal is closed
	return strings.ReplaceAll(string(shown), "\r\n", "\n")
}

func TestColorOnlyOnATerminal(t *testing.T) {
	path := filepath.Join(t.TempDir(), "p.go")
	const source = `package p; func Skipped(chan int) {}; func F() { panic("\x1b[2J\u009b31m") }`
	if err := os.WriteFile(path, []byte(source), 0o666); err != nil {
		t.Fatal(err)
	}
	args := []string{"run", path, "F"}
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")

	var piped bytes.Buffer
	newApp(io.Discard, &piped).execute(t.Context(), args)
	plain := piped.String()
	if strings.ContainsAny(plain, "\x1b\u009b") || !strings.Contains(plain, `\x1b[2J`) {
		t.Errorf("a pipe got %q", plain)
	}
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	if paletteFor(w) {
		t.Error("a pipe of the system's gets colour")
	}

	colored := onTerminal(t, args...)
	if !strings.Contains(colored, "\x1b[0;1;31mkernel.panic:\x1b[0m") || !strings.Contains(colored, "\x1b[0;1;33mwarning:\x1b[0m") {
		t.Errorf("a terminal got %q", colored)
	}
	if got := regexp.MustCompile("\x1b\\[0[;0-9]*m").ReplaceAllString(colored, ""); got != plain {
		t.Errorf("less its colour, a terminal got %q, and a pipe %q", got, plain)
	}
	for name, value := range map[string]string{"NO_COLOR": "1", "TERM": "dumb"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, value)
			if got := onTerminal(t, args...); got != plain {
				t.Errorf("got %q, want %q", got, plain)
			}
		})
	}
}

func TestPluginGivesATerminalNoOrders(t *testing.T) {
	path := filepath.Join(t.TempDir(), "p.go")
	if err := os.WriteFile(path, []byte(`package main; func main() { println("\x1b[31mred\x1b[6n") }`), 0o666); err != nil {
		t.Fatal(err)
	}
	if got, want := onTerminal(t, "run", path), "\x1b[31mred\\x1b[6n\n"; got != want {
		t.Errorf("a terminal got %q, want %q", got, want)
	}
	var piped bytes.Buffer
	newApp(io.Discard, &piped).execute(t.Context(), []string{"run", path})
	if got, want := piped.String(), "\x1b[31mred\x1b[6n\n"; got != want {
		t.Errorf("a pipe got %q, want %q", got, want)
	}
}
