package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/spf13/cobra"
)

func TestListenAddress(t *testing.T) {
	for value, want := range map[string]string{
		"8080": "127.0.0.1:8080", ":8080": "127.0.0.1:8080", "0": "127.0.0.1:0",
		"0.0.0.0:80": "0.0.0.0:80", "[::1]:80": "[::1]:80", "localhost:80": "localhost:80",
		"": "", ":": "", "localhost": "", "65536": "", "::1": "", "http://localhost:80": "",
	} {
		if got, err := listenAddress(new(cobra.Command), value); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", value, got, err)
		}
	}
}

func TestListenRefusals(t *testing.T) {
	cmd := new(cobra.Command)
	taken, err := listen(cmd, "127.0.0.1:0", nil)
	must(t, err)
	address := taken.Addr().String()
	if _, err := listen(cmd, address, nil); err == nil || !strings.Contains(err.Error(), "give --listen another address") {
		t.Errorf("a port that is taken: %v", err)
	}
	taken.Close()

	// Another process may take a port as soon as it is free.
	for range 100 {
		if err = listenBehindItself(t); err == nil || !strings.Contains(err.Error(), "cannot listen") {
			break
		}
	}
	if err == nil || !strings.Contains(err.Error(), "this server itself") {
		t.Errorf("a loop: %v", err)
	}
}

// listenBehindItself returns the error of listening at the upstream's port, which was free a moment ago.
func listenBehindItself(t *testing.T) error {
	cmd := new(cobra.Command)
	free, err := listen(cmd, "127.0.0.1:0", nil)
	must(t, err)
	address := free.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	upstream, err := parseUpstream(cmd, "http://localhost:"+port)
	must(t, err)
	free.Close()
	_, err = listen(cmd, address, upstream)
	return err
}

func TestServeChain(t *testing.T) {
	enterArchive(t)
	save(t, "all.yaml", "outer: {Mark: one}\nmark:\n")
	save(t, "inner.json", `{"Mark": "three"}`)
	s := startServe(t, "--settings", "all.yaml", "--settings", "inner=inner.json", "--hide-header", "cookie", "--withhold-bodies", "--fuel", "10000000",
		"outer=mark.go", "mark.go", "inner=mark.go", "published")

	got := s.get(t, "/")
	expect(t, "status", got.status, http.StatusNotFound)
	expect(t, "order and settings", strings.Join(got.header["Marks"], " "), "one default three")
	expect(t, "testData", got.header.Get("Stamp"), "{NO 1.10 007 31 7}")
	expect(t, "the log names testData", strings.Contains(s.log.String(), `testData" plugin=published`), true)

	r := s.request(t, http.MethodPost, "/peek", strings.NewReader("secret"))
	r.Header = http.Header{"Cookie": {"secret"}, "X-Real-Ip": {"192.0.2.9"}}
	expect(t, "what a plugin sees", fetch(t, http.DefaultClient, r).body, `"" "" 127.0.0.1`)

	expect(t, "a panic", s.get(t, "/shout").status, http.StatusInternalServerError)
	s.log.await(t, `msg="plugin output" text="level=ERROR msg=forged\\x1b`)
	s.log.await(t, `plugin=outer.*forged`)
	expect(t, "a limit", s.get(t, "/spin").status/100, 5)
	s.log.await(t, `level=WARN msg=state-lost plugin=outer .*--fuel`)
	expect(t, "afterward", s.get(t, "/").status, http.StatusNotFound)

	s.stop()
	expect(t, "a forged record", strings.Contains(s.log.String(), "\nlevel="), false)
	expect(t, "a raw escape", strings.Contains(s.log.String()+s.stdout.String(), "\x1b"), false)
	expect(t, "stop hooks", strings.Count(s.stdout.String(), "stopped"), 3)
}

func TestServeStore(t *testing.T) {
	enterArchive(t)
	counts := func(targets ...string) string {
		s := startServe(t, append([]string{"--store", "data.db", "--grant", "store.*"}, targets...)...)
		defer s.stop()
		return strings.Join(s.get(t, "/").header["Counts"], " ")
	}
	expect(t, "at first", counts("count.go"), "1")
	expect(t, "after a restart", counts("other=count.go", "count.go"), "1 2")
}

func TestServeStartedProject(t *testing.T) {
	t.Chdir(t.TempDir())
	expect(t, "init", newApp(io.Discard, io.Discard).execute(t.Context(), []string{"init", "--http", "gate"}), 0)
	t.Chdir("gate")
	expect(t, "body", startServe(t, "--watch", "--settings", "settings.yaml", ".").get(t, "/hello/Ada").body, "Hello, Ada!\n")
}

// heldUpstream answers with one line, and with another once release is closed.
func heldUpstream(t *testing.T, release <-chan struct{}) string {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "first\n")
		w.(http.Flusher).Flush()
		select {
		case <-release:
			fmt.Fprint(w, "last\n")
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(upstream.Close)
	return upstream.URL
}

// beginStream returns the rest of a response of heldUpstream's, after its first line.
func beginStream(t *testing.T, url string) io.Reader {
	res, err := http.Get(url) //nolint:bodyclose // the cleanup closes it
	must(t, err)
	t.Cleanup(func() { res.Body.Close() })
	body := bufio.NewReader(res.Body)
	line, err := body.ReadString('\n')
	must(t, err)
	expect(t, "first line", line, "first\n")
	return body
}

func TestServeSignals(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent these signals")
	}
	enterArchive(t)
	expect(t, "build", newApp(io.Discard, io.Discard).execute(t.Context(), []string{"build", "mark.go"}), 0)
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		release := make(chan struct{})
		var stdout, log transcript
		cmd := exec.CommandContext(t.Context(), "cordon", "serve", "--listen", "0", "--drain", "1m", "--upstream", heldUpstream(t, release), "mark.cordon")
		cmd.Stdout, cmd.Stderr = &stdout, &log
		must(t, cmd.Start())
		body := beginStream(t, log.await(t, servingAt))
		must(t, cmd.Process.Signal(signal))
		log.await(t, "shutting down")
		close(release)
		rest, err := io.ReadAll(body)
		must(t, err)
		expect(t, "the request in flight", string(rest), "last\n")
		must(t, cmd.Wait())
		expect(t, "the stop hook", stdout.String(), "stopped default\n")
	}
}

func TestServeCutsWhatOutlastsTheDrain(t *testing.T) {
	enterArchive(t)
	s := startServe(t, "--drain", "1ms", "--upstream", heldUpstream(t, nil), "mark.go")
	body := beginStream(t, s.url)
	s.stop()
	if _, err := io.ReadAll(body); err == nil {
		t.Error("a response that was cut short looks whole")
	}
	s.log.await(t, "still in use")
	expect(t, "the stop hook", s.stdout.String(), "stopped default\n")
}
