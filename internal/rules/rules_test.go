package rules

import (
	"errors"
	"flag"
	"go/types"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
)

func mustParse(t *testing.T, text string) *Set {
	t.Helper()
	s, err := Parse("host.rules", text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAllows(t *testing.T) {
	for _, test := range []struct{ rules, allowed, denied string }{
		{"", "", "fmt.Sprint extern:a.b"},
		{"*", "os.Exit extern:a.b", ""},
		{"math.*", "math.Abs", "math/big.Int mathx.Abs"},
		{"math/*", "math/big.Int.Add math/rand/v2.New", "math.Abs"},
		{"os.File", "os.File", "os.File.Close os.FileMode"},
		{"os.(*File).Close\nos.(Root).Name", "os.File.Close os.Root.Name", "os.File"},
		{"! os.Exit # never\nos.* # all the rest", "os.Getpid", "os.Exit"},
		{"*\n!*.Must*", "regexp.Compile", "regexp.MustCompile"},
		{"a.*", "extern:a.b a.B", "extern:b.a"},
		{"extern:a.*\nextern:solo", "extern:a.b extern:solo", "a.B"},
		{"!host.db.*\n@default", "extern:host.web.get fmt.Sprint", "extern:host.db.drop os.Exit"},
		{"@default\ncrypto/hmac.*\nreflect.*", "crypto/hmac.New reflect.Value.Set", "crypto/subtle.XORBytes"},
		{"@default\n!regexp.*", "strings.Index", "regexp.Compile"},
	} {
		s := mustParse(t, test.rules)
		for want, symbols := range map[bool]string{true: test.allowed, false: test.denied} {
			for symbol := range strings.FieldsSeq(symbols) {
				if s.Allows(symbol) != want || (s.Check(symbol) == nil) != want {
					t.Errorf("%q allows %s: %t", test.rules, symbol, !want)
				}
			}
		}
	}
}

func TestWildcardsAgainstRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	word := func(alphabet string) string {
		b := make([]byte, random.IntN(7))
		for i := range b {
			b[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(b)
	}
	for range 1000 {
		p := word("ab*")
		re := regexp.MustCompile("^" + strings.ReplaceAll(p, "*", ".*") + "$")
		for range 30 {
			if s := word("ab"); newPattern(p).matches(s) != re.MatchString(s) {
				t.Fatalf("%q on %q: want %t", p, s, re.MatchString(s))
			}
		}
	}
}

func TestHashAndWindowsFiles(t *testing.T) {
	const windows = "\ufeff@default\r\n# comment\r\n!fmt.Scan*\r\nos.Exit \r\n"
	var little, big []byte
	for _, u := range utf16.Encode([]rune(windows)) {
		little, big = append(little, byte(u), byte(u>>8)), append(big, byte(u>>8), byte(u))
	}
	want := mustParse(t, "os.Exit\n!fmt.Scan*\nos.Exit\n"+DefaultText).Hash()
	for _, text := range []string{windows, string(little), string(big), strings.ReplaceAll(windows, "\n", ""), strings.ReplaceAll(windows, "\r\n", "\u2028")} {
		if mustParse(t, text).Hash() != want {
			t.Errorf("%q has another hash", text)
		}
	}
	seen := map[[32]byte]bool{want: true}
	for _, text := range []string{"", "@default", "os.Exit", "!os.Exit", "os.Exit*"} {
		hash := mustParse(t, text).Hash()
		if seen[hash] {
			t.Errorf("%q has the hash of other rules", text)
		}
		seen[hash] = true
	}
}

func TestErrors(t *testing.T) {
	for line, want := range map[string]string{
		"@defaults":     "the sets are @default, @crypto",
		"!@default":     "denies a set",
		"@os fmt.*":     "a line of its own",
		"fmt.* os.*":    "one rule to a line",
		"!net/http":     "write net/http.* for the whole package",
		"strings":       "write strings.* for",
		"crypto/...":    "write crypto.* and crypto/*",
		"!":             "is not a rule",
		"!!os.Exit":     "is not a rule",
		"os.":           "is not a rule",
		"extern:":       "is not a rule",
		"os.Exit()":     "is not a rule",
		"\"fmt.*\"":     "is not a rule",
		"os.Exit\x1b[0": `"os.Exit\x1b[0" is not a rule`,
	} {
		_, err := Parse("host.rules", "fmt.*\n\n"+line)
		if !errors.Is(err, diag.RulesInvalid) || !strings.HasPrefix(err.Error(), "host.rules:3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", line, err, want)
		}
	}
}

func TestMessages(t *testing.T) {
	s := mustParse(t, "@default\n!reflect.TypeOf")
	for symbol, want := range map[string]string{
		"os.Stat":               "os.Stat is not allowed by the access rules; use fs.Stat on an fs.FS, or have the host add the rule os.Stat or the set @os",
		"os.Getpid":             "os.Getpid is not allowed by the access rules; do without it, or have the host add the rule os.Getpid or the set @os",
		"testing/synctest.Wait": "testing/synctest.Wait is not allowed by the access rules; no rule would help, since it cannot run in a kernel: keep it to what go test runs",
		"reflect.TypeOf":        "reflect.TypeOf is denied by the access rule !reflect.TypeOf; do without it, or have the host remove that rule",
	} {
		if got := s.Check(symbol).Error(); got != "verify.access: "+want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

// A denial in the default rules could not be undone with one line.
func TestDefaultsOnlyAllow(t *testing.T) {
	if s := mustParse(t, DefaultText); len(s.deny) > 0 || s.Hash() != Default().Hash() {
		t.Errorf("the default rules deny %v", s.deny)
	}
}

// TestDefaultsExist finds mistyped rules, by comparing them with Go's list of its API.
func TestDefaultsExist(t *testing.T) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(root)), "api", "go1*.txt"))
	if len(files) == 0 {
		t.Skip("this Go installation has no api directory")
	}
	entry := regexp.MustCompile(`^pkg ([\w/]+), (?:method \(\*?(\w+)\) (\w+)|type (\w+) (?:struct|interface), (\w+)|\w+ (\w+))`)
	symbols := []string{"net/http.noBody", "net/http.contextKey", "log/syslog.Dial", "unsafe.Add", "unsafe.Slice", "unsafe.String", "extern:a", "github.com/cordon/cordon/kernel.Host", "github.com/cordon/cordon/kernel/typelib.Find"}
	symbols = append(symbols, "encoding/json/v2.Marshal", "uuid.Parse") // which Go 1.26 lacks
	for _, name := range types.Unsafe.Scope().Names() {                 // which that list leaves out
		symbols = append(symbols, "unsafe."+name)
	}
	for op := range ir.NumOps {
		symbols = append(symbols, "intrinsic."+op.Info().Name)
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			if m := entry.FindStringSubmatch(line); m != nil {
				parts := slices.DeleteFunc(m[1:], func(s string) bool { return s == "" })
				symbols = append(symbols, strings.Join(parts[:2], "."), strings.Join(parts, "."))
			}
		}
	}
	for _, p := range mustParse(t, strings.Join(SetNames, ",")).allow {
		if !slices.ContainsFunc(symbols, p.matches) {
			t.Errorf("the rule %s matches nothing", p.text)
		}
	}
}

var update = flag.Bool("update", false, "rewrite the generated table in docs/policy.md")

// defaultsTable lists what each area of the default rules allows.
func defaultsTable() string {
	table := "| Area | Whole packages | Single symbols |\n|---|---|---|\n"
	for _, section := range strings.Split(strings.ReplaceAll(DefaultText, "\r", ""), "\n## ")[1:] {
		area, rest, _ := strings.Cut(section, "\n")
		var whole, packages []string
		symbols := map[string][]string{}
		for rule := range strings.SplitSeq(rest, "\n") {
			dir := strings.LastIndexByte(rule, '/') + 1
			name, symbol, _ := strings.Cut(rule[dir:], ".")
			switch pkg := rule[:dir] + name; {
			case rule == "" || rule[0] == '#':
			case symbol == "*" || symbol == "":
				whole = append(whole, "`"+pkg+"`")
			default:
				if symbols[pkg] = append(symbols[pkg], "`"+symbol+"`"); !slices.Contains(packages, pkg) {
					packages = append(packages, pkg)
				}
			}
		}
		for i, pkg := range packages {
			packages[i] = "**" + pkg + "**: " + strings.Join(symbols[pkg], ", ")
		}
		table += "| " + area + " | " + strings.Join(whole, ", ") + " | " + strings.Join(packages, "<br>") + " |\n"
	}
	return table
}

func TestDocs(t *testing.T) {
	const path, begin, end = "../../docs/policy.md", "<!-- generated: defaults -->\n", "<!-- end -->\n"
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, ok := strings.Cut(strings.ReplaceAll(string(data), "\r\n", "\n"), begin)
	table, after, ended := strings.Cut(rest, end)
	switch {
	case !ok || !ended:
		t.Fatalf("%s has no place for the table", path)
	case *update:
		if err := os.WriteFile(path, []byte(before+begin+defaultsTable()+end+after), 0o644); err != nil {
			t.Fatal(err)
		}
	case table != defaultsTable():
		t.Errorf("%s is out of date: run go test ./internal/rules -run TestDocs -update", path)
	}
	for _, block := range strings.Split(before+after, "```rules\n")[1:] {
		text, _, _ := strings.Cut(block, "```")
		mustParse(t, text)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("@default\n!os.(*File).Close # no\r\nextern:host.*", "os.File.Close")
	f.Add("\xff\xfe*\x00", "extern:a")
	f.Fuzz(func(t *testing.T, text, symbol string) {
		s, err := Parse("f", text)
		if err != nil {
			if !errors.Is(err, diag.RulesInvalid) {
				t.Fatalf("untyped error %v", err)
			}
			return
		}
		if s.Allows(symbol) != (s.Check(symbol) == nil) {
			t.Fatal("Allows and Check disagree")
		}
	})
}
