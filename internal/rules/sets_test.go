package rules

import (
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/guest"
	"github.com/cordon/cordon/internal/rules/index"
)

func TestSetsParseAndOnlyAllow(t *testing.T) {
	for _, name := range SetNames {
		if s := mustParse(t, Text(name)); len(s.deny) > 0 || s.Hash() != mustParse(t, name).Hash() {
			t.Errorf("%s denies %v, or differs from its text", name, s.deny)
		}
	}
	want := mustParse(t, "@default\n@crypto\n@os").Hash()
	for _, text := range []string{"@os,@crypto", "@crypto @os # both", "@os, @crypto, @os"} {
		if mustParse(t, text).Hash() != want {
			t.Errorf("%q is not those sets with the defaults", text)
		}
	}
}

// Advice names the fewest sets only if no two add the same symbol. Together they admit all but what tests use.
func TestSetsDivideTheLibrary(t *testing.T) {
	for _, symbol := range index.Load().Symbols {
		pkg := PackageOf(symbol)
		if Default().Allows(symbol) || strings.Contains(pkg, "internal") || pkg == "intrinsic" || pkg == "time/tzdata" { // whose one symbol is for package time
			continue
		}
		sets := slices.DeleteFunc(slices.Clone(SetNames), func(name string) bool { return !named()[name].Allows(symbol) })
		futile := advise("Never", symbol) != ""
		if r := guest.Replacements[pkg]; futile != (r.Sealed && guest.Patch(pkg) == nil) {
			t.Errorf("the advice for %s is wrong about whether it can be built", symbol)
		}
		want := 1
		if futile || strings.HasPrefix(pkg, "testing") {
			want = 0
		}
		if len(sets) != want {
			t.Errorf("%s is in the sets %v", symbol, sets)
		}
	}
}

func TestDefaultsKeepTheirLimits(t *testing.T) {
	for symbol, want := range map[string]string{
		"crypto/sha256.New": "@default", "crypto/sha3.New256": "@crypto", "crypto/rand.Read": "@crypto", "crypto.Hash": "@crypto",
		"crypto/tls.ConnectionState.PeerCertificates": "@crypto", "encoding/pem.Decode": "@default",
		"reflect.TypeOf": "@default", "reflect.ValueOf": "@reflect", "reflect.Method.Func": "@reflect", "html/template.New": "@reflect",
		"os.ErrNotExist": "@default", "os.Open": "@os", "os.Getenv": "@os", "os.Exit": "@os", "go/parser.ParseDir": "@os",
		"net.ParseIP": "@default", "net.Dial": "@os", "net.IPConn": "@os", "net/http.Flusher": "@default", "net/http.Server": "@os", "net/http.Dir": "@os",
	} {
		if got := setWith(symbol); got != want {
			t.Errorf("%s is in %s, want %s", symbol, got, want)
		}
	}
}
