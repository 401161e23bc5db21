package cordonhttp_test

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/cordonhttp"
)

const preamble = "package p\nimport \"net/http\"\nfunc hello(w http.ResponseWriter, r *http.Request) { w.Write([]byte(r.URL.Path)) }\n"

func TestEachFormOfHandlerNeedsOnlyItsOwnGrant(t *testing.T) {
	for _, source := range []string{
		"//cordon:http\nfunc Serve(w http.ResponseWriter, r *http.Request) { hello(w, r) }",
		"//cordon:http\nfunc Make() http.HandlerFunc { return hello }",
		"//cordon:http\nvar Mux *http.ServeMux\n//cordon:start\nfunc Start() { Mux = http.NewServeMux(); Mux.HandleFunc(\"GET /{x}\", hello) }",
		"type t struct{}\nfunc (*t) ServeHTTP(w http.ResponseWriter, r *http.Request) { hello(w, r) }\n//cordon:http\nvar Value t",
	} {
		r := newRigFor(t, buildSource(t, preamble+source), cordonhttp.Grant(cordon.NewPolicy()))
		expect(t, listen(t, cordonhttp.Handler(r.server.Plugin("kit")), false), "/there", http.StatusOK, "/there")
	}
}

func TestWrongUsesOfTheDirective(t *testing.T) {
	for source, want := range map[string]string{
		"//cordon:http\nfunc F(w http.ResponseWriter) {}":                                      "neither a handler nor middleware",
		"//cordon:http\nvar N int":                                                             "neither a handler nor middleware",
		"//cordon:http\nvar h http.Handler":                                                    "not exported",
		"//cordon:http\nvar A http.Handler\n//cordon:http\nvar B http.Handler":                 "A already has",
		"//cordon:http\nfunc F[T any](h http.Handler) http.Handler { return h }":               "generic",
		"type T int\n//cordon:http\nfunc (T) ServeHTTP(http.ResponseWriter, *http.Request) {}": "above a variable",
	} {
		if _, err := trySource(t, preamble+source); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "plugin.go:") {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestTheClientsCertificates(t *testing.T) {
	file := filepath.Join(t.TempDir(), "plugin.go")
	check(t, os.WriteFile(file, []byte(preamble+`//cordon:http
func Serve(w http.ResponseWriter, r *http.Request) {
	w.Write([]byte(r.TLS.ServerName + " " + r.TLS.PeerCertificates[0].DNSNames[0] + " " + r.TLS.VerifiedChains[0][1].Subject.Organization[0]))
}`), 0o666))
	pkg, err := compiler.Build(t.Context(), file, compiler.WithRules("@crypto"))
	check(t, err)
	host, err := cordon.NewHost(cordon.WithRules("@crypto"), cordon.WithBindings(cordonhttp.Bindings()...))
	check(t, err)
	defer host.Close()
	server, err := cordon.NewServer(host, cordonhttp.Grant(cordon.NewPolicy()))
	check(t, err)
	defer func() { check(t, server.Shutdown(t.Context())) }()
	check(t, server.Install(t.Context(), "tls", pkg))

	c := listen(t, nil, true).Certificate()
	w, req := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)
	req.TLS = &tls.ConnectionState{ServerName: "front", PeerCertificates: []*x509.Certificate{c}, VerifiedChains: [][]*x509.Certificate{{c, c}}}
	cordonhttp.Handler(server.Plugin("tls")).ServeHTTP(w, req)
	if want := "front " + c.DNSNames[0] + " " + c.Subject.Organization[0]; w.Body.String() != want {
		t.Errorf("got %q, want %q", w.Body, want)
	}
}
