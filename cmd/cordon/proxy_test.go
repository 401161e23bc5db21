package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// testUpstream speaks HTTP/1.1 and HTTP/2, below /base.
func testUpstream(t *testing.T) *httptest.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("/base/", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%s %s%s\n", r.Proto, r.Host, r.RequestURI)
		_ = r.Header.Write(w) // the test misses what is not written
	})
	mux.HandleFunc("/base/trailers", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Trailer", "Sum")
		w.Header()["Content-Type"] = nil
		fmt.Fprintf(w, "%s", body)
		w.Header().Set("Sum", r.Trailer.Get("Sum"))
	})
	mux.HandleFunc("/base/echo", func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		if err := control.EnableFullDuplex(); err != nil {
			t.Error(err)
		}
		for lines := bufio.NewScanner(r.Body); lines.Scan(); control.Flush() {
			fmt.Fprintln(w, lines.Text())
		}
	})
	mux.HandleFunc("/base/socket", func(w http.ResponseWriter, r *http.Request) {
		conn, buffered, err := http.NewResponseController(w).Hijack()
		if err == nil {
			defer conn.Close()
			fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n", r.Header.Get("Upgrade"))
			_, _ = io.Copy(conn, buffered) // until either side closes
		}
	})
	mux.HandleFunc("/base/broken", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	upstream := httptest.NewUnstartedServer(mux)
	upstream.Config.Protocols = new(http.Protocols)
	upstream.Config.Protocols.SetHTTP1(true)
	upstream.Config.Protocols.SetUnencryptedHTTP2(true)
	upstream.Start()
	t.Cleanup(upstream.Close)
	return upstream
}

func clientFor(t *testing.T, http2 bool) *http.Client {
	transport := &http.Transport{DisableCompression: true, Protocols: new(http.Protocols)}
	transport.Protocols.SetHTTP1(!http2)
	transport.Protocols.SetUnencryptedHTTP2(http2)
	t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport}
}

// converse checks that each line comes back before the next is sent.
func converse(t *testing.T, w io.Writer, r *bufio.Reader) {
	t.Helper()
	for _, line := range []string{"one\n", "two\n"} {
		_, err := io.WriteString(w, line)
		must(t, err)
		got, err := r.ReadString('\n')
		must(t, err)
		expect(t, "echo", got, line)
	}
}

func TestProxy(t *testing.T) {
	enterArchive(t)
	s := startServe(t, "--upstream", testUpstream(t).URL+"/base", "mark.go")

	t.Run("forwarding", func(t *testing.T) {
		r := s.request(t, http.MethodGet, "/a%2Fb?x=1;y", nil)
		r.Host = "shop.example:8443"
		r.Header = http.Header{"User-Agent": {""}, "Connection": {"X-User, X-Real-Ip, Hop, Upgrade"}, "Upgrade": {"h2c"}}
		for _, name := range strings.Fields("Forwarded X-Forwarded-For X-Forwarded-Host X-Forwarded-Prefix X_forwarded_for X-Real-Ip Hop") {
			r.Header[name] = []string{"forged"}
		}
		expect(t, "request", strings.ReplaceAll(fetch(t, clientFor(t, false), r).body, "\r", ""), `HTTP/1.1 shop.example:8443/base/a%2Fb?x=1;y
X-Forwarded-For: 127.0.0.1
X-Forwarded-Host: shop.example:8443
X-Forwarded-Port: 8443
X-Forwarded-Proto: http
X-Real-Ip: 127.0.0.1
X-User: ada
`)
		got := s.get(t, "/balanced").body
		if !strings.Contains(got, "X-Forwarded-For: 192.0.2.1, 127.0.0.1\r") || !strings.Contains(got, "X-Forwarded-Proto: https\r") {
			t.Errorf("what a plugin set is undone:\n%s", got)
		}
	})

	t.Run("rewriting", func(t *testing.T) {
		for path, want := range map[string]string{"/by-url": "/base/moved", "/by-uri": "/base/moved?x"} {
			expect(t, path, "http://"+strings.Fields(s.get(t, path).body)[1], s.url+want)
		}
	})

	for proto, http2 := range map[string]bool{"HTTP/1.1": false, "HTTP/2.0": true} {
		t.Run("trailers in "+proto, func(t *testing.T) {
			r := s.request(t, http.MethodPost, "/trailers", io.MultiReader(strings.NewReader("<html>")))
			r.Trailer = http.Header{"Sum": {"7"}}
			got := fetch(t, clientFor(t, http2), r)
			expect(t, "protocol", got.proto, proto)
			expect(t, "body", got.body, "<html>")
			expect(t, "trailer", got.trailer.Get("Sum"), "7")
			expect(t, "a guessed type", got.header.Get("Content-Type"), "")
		})
		t.Run("both ways in "+proto, func(t *testing.T) {
			body, w := io.Pipe()
			res, err := clientFor(t, http2).Do(s.request(t, http.MethodPost, "/echo", io.MultiReader(strings.NewReader("\n"), body)))
			must(t, err)
			defer res.Body.Close()
			defer w.Close() // first, since closing the response waits for it
			echo := bufio.NewReader(res.Body)
			_, err = echo.ReadByte()
			must(t, err)
			converse(t, w, echo)
		})
	}

	t.Run("100 Continue", func(t *testing.T) {
		r := s.request(t, http.MethodPost, "/trailers", strings.NewReader("text"))
		r.Header.Set("Expect", "100-continue")
		got := fetch(t, clientFor(t, false), r)
		expect(t, "body", got.body, "text")
		expect(t, "the plugin's header", strings.Join(got.header["Marks"], " "), "default")
	})

	t.Run("failure", func(t *testing.T) {
		got := s.get(t, "/broken")
		expect(t, "status", got.status, http.StatusBadGateway)
		expect(t, "body", got.body, "Bad Gateway\n")
		s.log.await(t, `msg="the upstream failed" method=GET path=/base/broken error=`)
	})

	t.Run("WebSocket", func(t *testing.T) {
		r := s.request(t, http.MethodGet, "/socket", nil)
		r.Header = http.Header{"Connection": {"keep-alive, Upgrade"}, "Upgrade": {"websocket"}}
		res, err := clientFor(t, false).Do(r)
		must(t, err)
		defer res.Body.Close()
		expect(t, "status", res.StatusCode, http.StatusSwitchingProtocols)
		converse(t, res.Body.(io.Writer), bufio.NewReader(res.Body))
		s.stop()
		if _, err := res.Body.Read(make([]byte, 1)); err == nil {
			t.Error("it is open after the shutdown")
		}
		expect(t, "the stop hook", s.stdout.String(), "stopped default\n")
	})
}

func TestProxyToHTTP2(t *testing.T) {
	enterArchive(t)
	s := startServe(t, "--upstream", strings.Replace(testUpstream(t).URL, "http", "h2c", 1), "mark.go")
	proto, _, _ := strings.Cut(s.get(t, "/base/").body, " ")
	expect(t, "protocol", proto, "HTTP/2.0")
}
