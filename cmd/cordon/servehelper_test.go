package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/tools/txtar"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

// save writes a file as many editors do, by renaming.
func save(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path+"~", []byte(text), 0o666))
	must(t, os.Rename(path+"~", path))
}

// enterArchive makes the current directory one with the files of testdata/serve.txtar.
func enterArchive(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/serve.txtar")
	must(t, err)
	t.Chdir(t.TempDir())
	t.Setenv("GOPROXY", "off")
	for _, f := range archive.Files {
		save(t, f.Name, string(f.Data))
	}
}

// A transcript is a stream that a test can wait for.
type transcript struct {
	mu   sync.Mutex
	text string
	read int
}

func (s *transcript) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text += string(p)
	return len(p), nil
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text
}

// await waits for a match after the one before, and returns its last group.
func (s *transcript) await(t *testing.T, pattern string) string {
	t.Helper()
	re := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		rest := s.String()[s.read:]
		if m := re.FindStringSubmatchIndex(rest); m != nil {
			s.read += m[1]
			return rest[m[len(m)-2]:m[len(m)-1]]
		}
		if strings.Contains(rest, endOfLog) {
			break
		}
	}
	t.Fatalf("nothing matches %s in\n%s", pattern, s.String()[s.read:])
	return ""
}

const endOfLog, servingAt = "(the command has ended)", `msg=serving url=(\S+)\s`

// A running is cordon serve, within the test's process.
type running struct {
	url         string
	stdout, log transcript
	// stop interrupts it, and returns its exit status.
	stop func() int
}

func startServe(t *testing.T, args ...string) *running {
	t.Helper()
	s, status := new(running), make(chan int, 1)
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		status <- newApp(&s.stdout, &s.log).execute(ctx, append([]string{"serve", "--listen", "0"}, args...))
		fmt.Fprint(&s.log, endOfLog)
	}()
	s.stop = sync.OnceValue(func() int {
		http.DefaultClient.CloseIdleConnections()
		interrupt()
		return <-status
	})
	t.Cleanup(func() { expect(t, "exit status", s.stop(), 0) })
	s.url = s.log.await(t, servingAt)
	return s
}

// A reply is a response, all read.
type reply struct {
	status          int
	proto, body     string
	header, trailer http.Header
}

func fetch(t *testing.T, client *http.Client, r *http.Request) reply {
	t.Helper()
	res, err := client.Do(r)
	must(t, err)
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	must(t, err)
	return reply{res.StatusCode, res.Proto, string(body), res.Header, res.Trailer}
}

func (s *running) request(t *testing.T, method, path string, body io.Reader) *http.Request {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, s.url+path, body)
	must(t, err)
	return r
}

func (s *running) get(t *testing.T, path string) reply {
	t.Helper()
	return fetch(t, http.DefaultClient, s.request(t, http.MethodGet, path, nil))
}
