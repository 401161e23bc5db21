package main

import (
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestRunEndsAlthoughNoOneReadsItsOutput(t *testing.T) {
	program := filepath.Join(t.TempDir(), "chat.go")
	if err := os.WriteFile(program, []byte(`package main; func main() { println("hello") }`), 0o666); err != nil {
		t.Fatal(err)
	}
	unread, stderr := io.Pipe()
	defer unread.Close()
	if got := newApp(io.Discard, stderr).execute(t.Context(), []string{"run", "--timeout", "100ms", program}); got != 4 {
		t.Errorf("the exit status is %d, want 4", got)
	}
}
