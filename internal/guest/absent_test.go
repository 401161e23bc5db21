package guest_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/frontend"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/rules"
)

// compileMain builds a package main from its imports and declarations.
func compileMain(t *testing.T, imports, source string) (*ir.Kernel, diag.List) {
	t.Helper()
	name := filepath.Join(t.TempDir(), "x.go")
	writeFile(t, name, `package main; import ("`+strings.Join(strings.Fields(imports), `"; "`)+`")`+"\n"+source+"\n")
	k, warnings, err := frontend.Compile(t.Context(), name, rules.All())
	if err != nil {
		t.Fatal(err)
	}
	return k, warnings
}

// These would succeed on a real machine, so testdata/absent.go cannot compare them.
func TestMachineHasNothing(t *testing.T) {
	t.Parallel()
	var source, want strings.Builder
	for _, c := range [][2]string{
		{`os.ReadFile("/etc/passwd")`, "open /etc/passwd: no such file or directory"},
		{`os.ReadDir(".")`, "open .: no such file or directory"},
		{`os.Create("x.log")`, "open x.log: permission denied"},
		{`os.MkdirAll("/var/log", 0o777)`, "mkdir /var: permission denied"},
		{`os.CreateTemp("", "x")`, "open /tmp/x0: no such file or directory"},
		{`exec.Command("sh").Run()`, `exec: "sh": executable file not found in $PATH`},
		{`exec.Command("/bin/sh").Run()`, "fork/exec /bin/sh: no such file or directory"},
		{`net.Dial("tcp", "192.0.2.1:80")`, "dial tcp 192.0.2.1:80: connect: network is unreachable"},
		{`net.Dial("tcp", "host.invalid:80")`, "dial tcp: lookup host.invalid: no such host"},
		{`net.Listen("tcp", "192.0.2.1:80")`, "listen tcp 192.0.2.1:80: bind: cannot assign requested address"},
		{`net.ListenPacket("udp", "192.0.2.1:53")`, "listen udp 192.0.2.1:53: bind: cannot assign requested address"},
		{`net.LookupMX("host.invalid")`, "lookup host.invalid: no such host"},
		{`http.ListenAndServe("192.0.2.1:80", nil)`, "listen tcp 192.0.2.1:80: bind: cannot assign requested address"},
		{`plugin.Open("x.so")`, "plugin: not implemented"},
		{`pprof.StartCPUProfile(nil)`, "pprof: a kernel cannot profile itself"},
	} {
		source.WriteString("show(" + c[0] + ")\n")
		want.WriteString(c[1] + "\n")
	}
	k, warnings := compileMain(t, "net net/http os os/exec plugin runtime/pprof",
		"func show(r ...any) { println(r[len(r)-1].(error).Error()) }\nfunc main() {\n"+source.String()+"}")
	var got strings.Builder
	if err := run(t, k, func(_ int, text string) { got.WriteString(text) }); err != nil || got.String() != want.String() {
		t.Errorf("got %v and\n%s\nwant\n%s", err, &got, &want)
	}
	if needs := capabilities(k); !slices.Equal(needs, []string{"console.write"}) {
		t.Errorf("it needs %v", needs)
	}
	const warning = "x.go:4: build.absent: os.ReadFile, os.ReadDir, os.Create, os.MkdirAll and "
	if len(warnings) != 1 || !strings.HasPrefix(warnings.Error(), warning) {
		t.Errorf("the warnings are\n%v\nwant one that begins %s", warnings, warning)
	}
}

func TestAbsenceNeedsNoCapability(t *testing.T) {
	t.Parallel()
	k, warnings := compileMain(t, "fmt os", `func main() { f, _ := os.Create("x"); fmt.Fprintln(f, os.Getenv("X")); f.Close() }`)
	if needs := capabilities(k); needs != nil || len(warnings) != 1 {
		t.Errorf("it needs %v, with the warnings %v", needs, warnings)
	}
	if _, warnings = compileMain(t, "mime net/http os", `func main() { new(http.Request).FormValue(os.Getenv("X") + mime.TypeByExtension(".png")) }`); warnings != nil {
		t.Errorf("code that opens nothing has the warnings %v", warnings)
	}
}

func TestWhichClientsNeedTheWeb(t *testing.T) {
	t.Parallel()
	const own = "type own struct{}\nfunc (own) RoundTrip(*http.Request) (*http.Response, error) { return nil, nil }\nvar keep http.RoundTripper = own{}\n"
	for source, want := range map[string]bool{
		`func main() { http.Get("") }`: true,
		`func main() { var rt http.RoundTripper; (&http.Client{Transport: rt}).Get("") }`:                    true,
		`func main() { get(nil) }; func get(rt http.RoundTripper) { (&http.Client{Transport: rt}).Get("") }`: true,
		own + `func main() { _ = keep; (&http.Client{Transport: new(http.Transport)}).Get("") }`:             true,
		own + `func main() { println(keep); (&http.Client{Timeout: 1}).Get("") }`:                            true,
		own + `var c = &http.Client{Timeout: 1}; func main() { println(keep); c.Get("") }`:                   true,
		own + `type api struct{ c http.Client }; func main() { println(keep); new(api).c.Get("") }`:          true,
		own + `func main() { c := new(http.Client); if keep == nil { c.Transport = keep }; c.Get("") }`:      true,

		own + `func main() { (&http.Client{Transport: own{}}).Get("") }`:                                         false,
		own + `func main() { c := http.Client{Transport: keep}; d := c; d.Get("") }`:                             false,
		own + `func main() { c := new(http.Client); c.Transport = keep; c.Get("") }`:                             false,
		own + `var c = &http.Client{Transport: own{}}; func main() { c.Get("") }`:                                false,
		own + `type api struct{ c http.Client }; func main() { (&api{http.Client{Transport: keep}}).c.Get("") }`: false,
	} {
		k, _ := compileMain(t, "net/http", source)
		if got := slices.Contains(capabilities(k), "net.http"); got != want {
			t.Errorf("needing net.http is %v for\n%s", got, strings.TrimPrefix(source, own))
		}
	}
}
