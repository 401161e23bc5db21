package servertest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/test/servertest/priced"
)

const bigRules = "@default\nmath/big.*"

// serving returns a server on which a package is the plugin p.
func serving(t *testing.T, pkg []byte) *cordon.Server {
	host, err := cordon.NewHost(cordon.WithRules(bigRules))
	check(t, err)
	t.Cleanup(func() { check(t, host.Close()) })
	server, err := cordon.NewServer(host, cordon.NewPolicy())
	check(t, err)
	t.Cleanup(func() { _ = server.Shutdown(t.Context()) })
	check(t, server.Install(t.Context(), "p", pkg))
	return server
}

func buildSource(t *testing.T, source string) ([]byte, error) {
	path := filepath.Join(t.TempDir(), "p.go")
	check(t, os.WriteFile(path, []byte("package p\n"+source), 0o600))
	return compiler.Build(t.Context(), path)
}

func describe(t *testing.T, server *cordon.Server) string {
	results, err := server.Plugin("p").Call(t.Context(), "Describe")
	check(t, err)
	return results[0].(string)
}

func TestSettingsRunUnmarshalMethods(t *testing.T) {
	pkg, err := compiler.Build(t.Context(), "./testdata/priced", compiler.WithRules(bigRules))
	check(t, err)
	server := serving(t, pkg)
	for _, text := range []string{
		`{"Price": 5}`,
		`{"fee": 1, "toll": 2.5}`,
		`{"Maybe": 3, "List": [1, null, 2], "Optional": [null, 4], "Pair": ["", null]}`,
		`{"ByCode": {"eur": 1, "EUR": 2, "": 3}, "ByPrice": {"7": 1}, "ByAddr": {"10.0.0.1": ["warn", "ERROR+1"], "::1": null}}`,
		`{"ByTime": {"2030-01-02T03:04:05Z": true}}`,
		`{"Level": "debug", "Addr": "192.0.2.1", "Big": 123456789012345678901234567890, "Ratio": "2/6", "Day": "2030-02-03"}`,
		`{"Raw": { "b" : [1.0, 1e999], "a": null }, "Number": 1.50}`,
		`{"Quota": {"Names": ["x"], "Costs": {"b": 2}, "Most": 12}}`,
		`{"Quota": {}, "Wrapped": 7}`,
		`{"Tree": {"cost": "1", "Kids": [{"cost": "2", "Toll": 3, "Kids": [{"Code": "x"}]}, {}]}}`,
		`{"id": "9007199254740993", "Flag": "true", "Text": "\"a\"", "Counts": [1], "Wait": "1500"}`,
		`{}`,
	} {
		want := priced.Defaults()
		check(t, json.Unmarshal([]byte(text), &want))
		check(t, server.Configure(t.Context(), "p", []byte(text)))
		if got := describe(t, server); got != want.Describe() {
			t.Errorf("%s\ngot  %s\nwant %s", text, got, want.Describe())
		}
	}

	defaults := describe(t, server)
	for text, want := range map[string]string{
		`{"price": "five"}`:                   "settings.price: a price is a number",
		`{"Tree": {"Kids": [{"Toll": []}]}}`:  "settings.Tree.Kids[0].Toll: a price is a number",
		`{"Tree": {"Kids": [{"Cots": "1"}]}}`: `settings.Tree.Kids[0] has the field "Cots"`,
		`{"ByAddr": {"10.0.0": []}}`:          "settings.ByAddr.10.0.0: ParseAddr",
		`{"Addr": 7}`:                         "settings.Addr must be a string, not 7",
		`{"id": 7}`:                           "settings.id has the tag option string",
		`{"Text": "a"}`:                       "settings.Text has the tag option string",
		`{"Number": "many"}`:                  "settings.Number must be",
		`{"Timeouts": {"a": 5}}`:              `settings.Timeouts[a] must be a duration`,
	} {
		wantError(t, server.Configure(t.Context(), "p", []byte(text)), cordon.ErrSettingsInvalid, want)
	}
	check(t, server.Configure(t.Context(), "p", []byte(`{"Price": null, "Quota": null, "Raw": null, "id": null}`)))
	same(t, describe(t, server), defaults)

	check(t, server.Configure(t.Context(), "p", []byte(`{"Wait": "2s", "Timeouts": {"a": "1s"}}`)))
	if got := describe(t, server); !strings.Contains(got, `"Wait":"2000000000","Timeouts":{"\u003cA\u003e":1000000000}`) {
		t.Errorf("got %s", got)
	}
}

func TestSettingsThatReadThemselves(t *testing.T) {
	pkg, err := buildSource(t, `
type Settings struct{ Seen []string }

func (s *Settings) UnmarshalJSON(text []byte) error {
	s.Seen[0] += string(text)
	return nil
}

//cordon:settings
var Config = Settings{[]string{"default "}}

func Describe() string { return Config.Seen[0] }
`)
	check(t, err)
	server := serving(t, pkg)
	same(t, describe(t, server), "default {}")
	check(t, server.Configure(t.Context(), "p", []byte(`{"any": 1}`)))
	same(t, describe(t, server), `default {"any": 1}`)

	_, err = buildSource(t, "import \"net/netip\"\n//cordon:settings\nvar Config struct{ netip.Addr }")
	wantError(t, err, cordon.ErrBuildDirective, "cannot be read from an object")
}

func TestPlainSettingsBringNoJSON(t *testing.T) {
	k, _, err := ir.Decode(one())
	check(t, err)
	if slices.ContainsFunc(k.Packages, func(p ir.Package) bool { return strings.Contains(p.Path, "json") }) {
		t.Errorf("the kernel has the packages %v", k.Packages)
	}
}

// The stored package was built by release 1, from the source beside it.
func TestOldPackageRefusesWhatItCannotRead(t *testing.T) {
	pkg, err := os.ReadFile("testdata/release1/release1.cordon")
	check(t, err)
	server := serving(t, pkg)
	check(t, server.Configure(t.Context(), "p", []byte(`{"Count": "3", "Raw": {"a": 1}}`)))
	same(t, describe(t, server), `100 3 {"a": 1}`)
	for _, text := range []string{`{"Price": 5}`, `{"Level": 4}`} {
		wantError(t, server.Configure(t.Context(), "p", []byte(text)), cordon.ErrSettingsInvalid, "UnmarshalJSON", "rebuild it")
	}
}

func TestSettingsTakeASpaceInATime(t *testing.T) {
	r := newRig(t)
	r.start("p", one(), settings(`{"since": "2020-01-02 03:04:05Z"}`))
	same(t, r.show("p").Since, "2020-01-02 03:04:05 +0000 UTC")
}
