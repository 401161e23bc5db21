package libraries

import (
	"cmp"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/clock"
	"github.com/cordon/cordon/bindings/log"
	"github.com/cordon/cordon/bindings/random"
	"github.com/cordon/cordon/bindings/web"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/apierr"
	"github.com/cordon/cordon/internal/diag"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPrograms(t *testing.T) {
	t.Parallel()
	for _, p := range known {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			dir := "./programs/" + p.name
			got := strings.Split(p.run(t, p.build(t, dir)), "\n")
			want := strings.Split(runNatively(t, dir), "\n")
			for i := range min(len(got), len(want)) {
				if got[i] != want[i] {
					t.Errorf("line %d\n got: %s\nwant: %s", i+1, got[i], want[i])
				}
			}
			if len(got) != len(want) || len(want) == 1 {
				t.Errorf("%d lines, and %d natively", len(got)-1, len(want)-1)
			}
		})
	}
}

// build follows the advice of a build under the default rules, which must be the program's sets.
func (p program) build(t *testing.T, dir string) []byte {
	pkg, err := compiler.Build(t.Context(), dir)
	advice := diag.Admit(diag.ListOf(apierr.Inward(err)))
	if !advice.Possible || advice.Rules != nil {
		t.Fatal(err)
	}
	sets := strings.Join(advice.Sets, " ")
	if sets != p.sets {
		t.Errorf("it needs the sets %q, and the table has %q", sets, p.sets)
	}
	if err != nil {
		pkg, err = compiler.Build(t.Context(), dir, compiler.WithRules(sets))
		check(t, err)
	}
	return pkg
}

// run returns the standard output of a package, under the limits of cordon run but for time.
func (p program) run(t *testing.T, pkg []byte) string {
	client, err := web.NewClient()
	check(t, err)
	check(t, client.Close()) // a program may link the binding, but a request would fail
	var stdout, stderr strings.Builder
	host, err := cordon.NewHost(cordon.WithRules("*"), cordon.WithConsole(&stdout, &stderr),
		cordon.WithBindings(slices.Concat(clock.Bindings(), random.Bindings(), log.Bindings(slog.New(slog.DiscardHandler)), client.Bindings())...))
	check(t, err)
	defer host.Close()

	manifest, err := host.Inspect(t.Context(), pkg)
	check(t, err)
	needs := slices.DeleteFunc(slices.Clone(manifest.Capabilities), func(c string) bool { return c == "console.write" })
	if grants := strings.Join(needs, " "); grants != p.grants {
		t.Errorf("it needs the grants %q, and the table has %q", grants, p.grants)
	}
	policy := cordon.NewPolicy().AllowAsync().WithWallTime(5 * time.Minute).WithFuel(10e9)
	for _, capability := range manifest.Capabilities {
		var opts []cordon.GrantOption
		if capability == web.Capability {
			opts = append(opts, cordon.GrantParams(web.Grant{Hosts: []string{"host.invalid"}}))
		}
		policy = policy.Grant(capability, manifest.Effects, opts...)
	}
	plugin, err := host.Load(t.Context(), pkg, policy)
	check(t, err)
	instance, err := plugin.NewInstance(t.Context())
	if err == nil {
		_, err = instance.Call(t.Context(), "main")
	}
	if err != nil {
		t.Errorf("%v\n%s%s", err, diag.ListOf(apierr.Inward(err))[0].Traceback(), &stderr)
	}
	return stdout.String()
}

func runNatively(t *testing.T, dir string) string {
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", "run", dir)
	cmd.Env, cmd.Stderr = append(os.Environ(), "TZ=UTC"), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("natively: %v\n%s", err, &stderr)
	}
	return string(out)
}

func TestEveryProgramIsKnown(t *testing.T) {
	dirs, err := filepath.Glob("programs/*")
	check(t, err)
	var names []string
	for _, p := range known {
		names = append(names, filepath.Join("programs", p.name))
	}
	if !slices.Equal(names, dirs) {
		t.Errorf("the table has\n%v\nand the directories are\n%v", names, dirs)
	}
}

var update = flag.Bool("update", false, "rewrite the generated table in docs/language.md")

// manualTable has a row for each pair of sets and grants.
func manualTable() string {
	code := func(words, between string) string {
		if words == "" {
			return ""
		}
		return "`" + strings.Join(strings.Fields(words), "`"+between+"`") + "`"
	}
	rows := map[[2]string][]string{}
	for _, p := range known {
		needs := [2]string{p.sets, p.grants}
		rows[needs] = append(rows[needs], strings.TrimPrefix(p.library, "github.com/"))
	}
	table := "| Rules | Grants | Libraries |\n|---|---|---|\n"
	for _, needs := range slices.SortedFunc(maps.Keys(rows), func(a, b [2]string) int {
		return cmp.Or(strings.Count(a[0], "@")-strings.Count(b[0], "@"), slices.Compare(a[:], b[:]))
	}) {
		table += fmt.Sprintf("| %s | %s | %s |\n", cmp.Or(code(needs[0], " "), "Default"), code(needs[1], " "), strings.Join(rows[needs], ", "))
	}
	return table
}

func TestManual(t *testing.T) {
	const path, begin, end = "../docs/language.md", "<!-- generated: libraries -->\n", "<!-- end -->\n"
	data, err := os.ReadFile(path)
	check(t, err)
	before, rest, ok := strings.Cut(strings.ReplaceAll(string(data), "\r\n", "\n"), begin)
	table, after, ended := strings.Cut(rest, end)
	switch {
	case !ok || !ended:
		t.Fatalf("%s has no place for the table", path)
	case *update:
		check(t, os.WriteFile(path, []byte(before+begin+manualTable()+end+after), 0o644))
	case table != manualTable():
		t.Errorf("%s is out of date: run go test -run Manual -update", path)
	}
}
