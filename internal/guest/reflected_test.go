package guest_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/frontend"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/rules"
	"github.com/cordon/cordon/internal/verify"
)

const templateUser = `package main

import (
	"bufio"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"testing/fstest"
	"text/template"
	"time"
)

type stamp struct{ time.Time }

func main() {
	info, _ := fstest.MapFS{"name": {}}.Stat(".")
	data := map[string]any{
		"At": time.Unix(0, 0).UTC(), "Stamp": stamp{}, "Query": url.Values{"Encode": {"a key"}}, "Out": os.Stdout, "Info": info,
		"Both": bufio.NewReadWriter(bufio.NewReader(strings.NewReader("")), nil),
	}
	for _, name := range []string{"At.Year", "At.Unix", "Stamp.Year", "Query.Encode", "Out.Close", "Info.Size", "Both.Reader.Size", "Both.UnreadByte"} {
		var out strings.Builder
		err := template.Must(template.New("").Parse("{{."+name+"}}")).Execute(io.Writer(&out), data)
		if err != nil && strings.Contains(err.Error(), "was left out of this kernel") {
			out.WriteString("withheld")
		}
		fmt.Print(name, "=", out.String(), " ")
	}
}`

func templateRules(t *testing.T, more string) *rules.Set {
	t.Helper()
	set, err := rules.Parse("rules", "@default\ntext/template.*\ntesting/fstest.MapFS\ntesting/fstest.MapFS.*\ntesting/fstest.MapFile\n"+more)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func buildTemplateUser(t *testing.T, set *rules.Set) *ir.Kernel {
	t.Helper()
	file := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(file, []byte(templateUser), 0o644); err != nil {
		t.Fatal(err)
	}
	k, _, err := frontend.Compile(t.Context(), file, set)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

// A denied method fails by name. It is not called, and not taken for a missing field or for a map's key.
func TestTemplatesCannotCallDeniedMethods(t *testing.T) {
	t.Parallel()
	for denials, wants := range map[string][]string{
		"": {"At.Year=1970 ", "Stamp.Year=1 ", "Query.Encode=Encode=a+key ", "Out.Close=withheld", "Info.Size=0 ", "Both.UnreadByte=bufio: invalid"},
		"!time.Time.Year\n!net/url.Values.Encode\n!io/fs.FileInfo.Size\n!bufio.Reader.UnreadByte": {
			"At.Year=withheld", "At.Unix=0 ", "Stamp.Year=withheld", "Query.Encode=withheld", "Info.Size=withheld",
			"Both.Reader.Size=4096", "Both.UnreadByte=withheld",
		},
	} {
		var out strings.Builder
		if err := run(t, buildTemplateUser(t, templateRules(t, denials)), func(_ int, text string) { out.WriteString(text) }); err != nil {
			t.Fatal(err)
		}
		for _, want := range wants {
			if !strings.Contains(out.String(), want) {
				t.Errorf("with the denials %q, it prints %s\nwant %s", denials, &out, want)
			}
		}
	}
}

// An author gains nothing by building under wider rules than the host's.
func TestHostsSeeMethodsThatTemplatesCanCall(t *testing.T) {
	t.Parallel()
	k := buildTemplateUser(t, templateRules(t, ""))
	for _, symbol := range []string{"time.Time.Year", "net/url.Values.Encode", "io/fs.FileInfo.Size", "bufio.Reader.UnreadByte"} {
		err := verify.Access(k, templateRules(t, "!"+symbol), nil)
		if !errors.Is(err, diag.VerifyAccess) || !strings.Contains(err.Error(), symbol) {
			t.Errorf("a host that denies %s says %v", symbol, err)
		}
	}
}
