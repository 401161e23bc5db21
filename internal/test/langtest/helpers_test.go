package langtest

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/txtar"
)

func readFile(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// firstDifference describes the first line at which two texts differ.
func firstDifference(got, want string) string {
	g, w := strings.SplitAfter(got, "\n"), strings.SplitAfter(want, "\n")
	i := 0
	for i < len(g)-1 && i < len(w)-1 && g[i] == w[i] {
		i++
	}
	return fmt.Sprintf("line %d\n got: %.500q\nwant: %.500q", i+1, g[i], w[i])
}

func writeFile(t *testing.T, name string, data []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, data, 0o644); err != nil {
		t.Fatal(err)
	}
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	names, err := filepath.Glob(pattern)
	if err != nil || len(names) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return names
}

func stem(name string) string { return strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)) }

func readArchive(t *testing.T, name string) *txtar.Archive {
	t.Helper()
	return txtar.Parse(readFile(t, name))
}

// extract writes an archive's files to a new directory.
func extract(t *testing.T, archive *txtar.Archive) string {
	t.Helper()
	dir := t.TempDir()
	for _, file := range archive.Files {
		writeFile(t, filepath.Join(dir, file.Name), file.Data)
	}
	return dir
}

// goBuild builds the commands that pattern matches in dir, and returns the directory
// that holds them. Inlining is off, since it changes the names of closures.
func goBuild(t *testing.T, dir, pattern string) string {
	t.Helper()
	bin := t.TempDir()
	cmd := exec.Command("go", "build", "-buildvcs=false", "-gcflags=-l", "-ldflags=-w", "-o", bin+string(filepath.Separator), pattern)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return bin
}

// A result is how a process ended.
type result struct {
	stdout, stderr string
	status         int
}

func execute(t *testing.T, name string, args ...string) result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// binDir holds the cordon command, which is built when a test first needs it.
var binDir string

var buildCordon = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-buildvcs=false", "-o", binDir+string(filepath.Separator), "../../../cmd/cordon").CombinedOutput()
})

func runCordon(t *testing.T, args ...string) result {
	t.Helper()
	if out, err := buildCordon(); err != nil {
		t.Fatalf("building the cordon command: %v\n%s", err, out)
	}
	return execute(t, filepath.Join(binDir, "cordon"), args...)
}

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "cordon-langtest"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}
