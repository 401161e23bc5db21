package rules_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/ir/irtext"
)

// A plugin is a module in which "// DENIED SYMBOL..." marks each violation. Its
// archive's comment may have these lines:
//
//	rule TEXT     one of the rules, which are otherwise the defaults
//	chain TEXT    the import chain that a build must give
//	unavailable   the marked lines do not build under any rules
type plugin struct {
	dir, rules, chain string
	unavailable       bool
	denied            []string // "file:line symbol"
}

func readPlugin(t *testing.T, name string) plugin {
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	files, err := txtar.FS(archive)
	p := plugin{dir: t.TempDir()}
	if err != nil || os.CopyFS(p.dir, files) != nil {
		t.Fatalf("cannot extract %s", name)
	}
	for line := range strings.Lines(string(archive.Comment)) {
		switch word, rest, _ := strings.Cut(strings.TrimSpace(line), " "); word {
		case "rule":
			p.rules += rest + "\n"
		case "chain":
			p.chain = rest
		case "unavailable":
			p.unavailable = true
		}
	}
	p.rules = cmp.Or(p.rules, "@default")
	for _, f := range archive.Files {
		for i, line := range strings.Split(string(f.Data), "\n") {
			_, symbols, _ := strings.Cut(line, "// DENIED ")
			for symbol := range strings.FieldsSeq(symbols) {
				p.denied = append(p.denied, fmt.Sprintf("%s:%d %s", f.Name, i+1, symbol))
			}
		}
	}
	return p
}

// expect fails unless err lists exactly the marked violations.
func (p plugin) expect(t *testing.T, stage string, err error) {
	t.Helper()
	list, ok := errors.AsType[cordon.ErrorList](err)
	if err != nil && !ok {
		t.Fatalf("%s: %v", stage, err)
	}
	missing := slices.Clone(p.denied)
	for _, e := range list {
		symbol, _, _ := strings.Cut(e.Message, " ")
		if i := slices.Index(missing, e.Pos+" "+symbol); i >= 0 && e.Code == cordon.ErrVerifyAccess && e.Remedy != "" {
			missing = slices.Delete(missing, i, i+1)
		} else {
			t.Errorf("%s: unexpected: %v", stage, e)
		}
	}
	for _, want := range missing {
		t.Errorf("%s: no error for %s", stage, want)
	}
}

func verifyAsHost(t *testing.T, rules string, pkg []byte) error {
	t.Helper()
	host, err := cordon.NewHost(cordon.WithRules(rules))
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	_, err = host.Inspect(t.Context(), pkg)
	if err != nil {
		if _, again := host.Load(t.Context(), pkg, cordon.NewPolicy()); again == nil || again.Error() != err.Error() {
			t.Errorf("the second refusal differs: %v", again)
		}
	}
	return err
}

// TestPlugins checks each plugin at build time, and again as a package that was built under wider rules.
func TestPlugins(t *testing.T) {
	names, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(names) == 0 {
		t.Fatalf("no plugins: %v", err)
	}
	for _, name := range names {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			t.Parallel()
			p := readPlugin(t, name)
			_, err := compiler.Build(t.Context(), p.dir, compiler.WithRules(p.rules))
			if p.unavailable {
				p.expectUnavailable(t, err)
			} else {
				p.expect(t, "build", err)
			}
			if err != nil && !strings.Contains(err.Error(), p.chain) {
				t.Errorf("no import chain %s in %v", p.chain, err)
			}
			pkg, err := compiler.Build(t.Context(), p.dir, compiler.WithRules("*"))
			switch {
			case p.unavailable:
				p.expectUnavailable(t, err)
			case err != nil:
				t.Fatal(err)
			default:
				p.expect(t, "host", verifyAsHost(t, p.rules, pkg))
				textRoundTrip(t, pkg)
			}
		})
	}
}

// textRoundTrip tries the text form on a real kernel, while there is one at hand.
func textRoundTrip(t *testing.T, pkg []byte) {
	k, _, err := ir.Decode(pkg)
	if err != nil {
		t.Fatal(err)
	}
	text := irtext.Print(k)
	if k, err = irtext.Parse("printed.ir", text); err != nil || irtext.Print(k) != text {
		t.Errorf("the kernel's text does not parse back: %v", err)
	}
}

// expectUnavailable checks that allowing the marked lines does not make them
// build. So that a host is tested on them too, it writes the IR that would name them.
func (p plugin) expectUnavailable(t *testing.T, err error) {
	list, _ := errors.AsType[cordon.ErrorList](err)
	var text strings.Builder
	for i, denied := range p.denied {
		pos, symbol, _ := strings.Cut(denied, " ")
		if !slices.ContainsFunc(list, func(e *cordon.Error) bool {
			return strings.HasPrefix(e.Pos, pos+":") && e.Code == "build.unsupported"
		}) {
			t.Errorf("%s is not refused under the widest rules", denied)
		}
		file, line, _ := strings.Cut(pos, ":")
		path, name, _ := strings.Cut(symbol, ".")
		fmt.Fprintf(&text, "package p%d %q library\nfunc p%[1]d.%[3]s() {\n}\nfunc f%[1]d() @%[4]q:%[5]s {\ncall p%[1]d.%[3]s\n}\n", i, path, name, file, line)
	}
	k, err := irtext.Parse("forged.ir", text.String())
	if err != nil {
		t.Fatal(err)
	}
	p.expect(t, "host", verifyAsHost(t, p.rules, ir.Encode(k, ir.DeriveManifest(k))))
}

func TestExternOfTheLibrary(t *testing.T) {
	file := filepath.Join(t.TempDir(), "now.go")
	if err := os.WriteFile(file, []byte("package now\n\nimport \"time\"\n\nfunc Now() int64 { return time.Now().Unix() }\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	const rules, want = "@default\n!cordon.clock.*", "the extern cordon.clock.now is denied by the access rule !cordon.clock.*"
	pkg, err := compiler.Build(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	_, early := compiler.Build(t.Context(), file, compiler.WithRules(rules))
	for _, err := range []error{early, verifyAsHost(t, rules, pkg)} {
		if !errors.Is(err, cordon.ErrVerifyAccess) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestInvalidRules(t *testing.T) {
	_, forHost := cordon.NewHost(cordon.WithRules("net/http"))
	_, forBuild := compiler.Build(t.Context(), "absent.go", compiler.WithRules("net/http"))
	if !errors.Is(forHost, cordon.ErrRulesInvalid) || !errors.Is(forBuild, cordon.ErrRulesInvalid) {
		t.Errorf("got %v and %v", forHost, forBuild)
	}
}
