package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/inspect"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/ir/irtext"
)

// assembled returns the path of a package, from IR that change may then alter.
func assembled(t *testing.T, text string, change func(*ir.Kernel)) string {
	t.Helper()
	k, err := irtext.Parse("test.ir", text)
	if err != nil {
		t.Fatal(err)
	}
	change(k)
	return saved(t, "test.cordon", string(ir.Encode(k, ir.DeriveManifest(k))))
}

func saved(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func succeeds(t *testing.T, args ...string) string {
	t.Helper()
	got := commandLine(t, args...)
	if got.status != exitOK {
		t.Fatalf("%v: %.2000s", args, got.stderr)
	}
	return got.stdout
}

const needy = `
type Event struct{ N int }
extern host.read func(), capability store, effects HostStateRead
extern host.write func(), capability store, effects HostStateWrite
extern host.send func(), capability post, effects Network, async
extern host.sum func(), capability sums
extern host.free func()
export F = F
export On = On
func On(e Event) {
}
func F() {
	extern host.read
	extern host.write
	extern host.sum
	extern host.free
	ticket = start host.send
}`

func TestLeastPolicyLoadsAndNothingLessDoes(t *testing.T) {
	path := assembled(t, needy, func(k *ir.Kernel) {
		k.Exports[1].Duty = ir.Duty{Role: ir.RoleHandler, Event: "game.Hit", Capability: "hits"}
	})
	pkg, _ := os.ReadFile(path)
	binding := func(id, capability string, effects cordon.Effects) cordon.Binding {
		return cordon.Binding{ID: id, Capability: capability, Effects: effects, Async: id == "host.send", Audit: cordon.AuditCalls, Func: func(context.Context) {}}
	}
	host, err := cordon.NewHost(cordon.WithBindings(
		binding("host.read", "store", cordon.HostStateRead), binding("host.write", "store", cordon.HostStateWrite),
		binding("host.send", "post", cordon.Network), binding("host.sum", "sums", 0), binding("host.free", "", 0)))
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	load := func(text []byte) error {
		policy, err := cordon.ParsePolicy(text)
		if err != nil {
			t.Fatal(err)
		}
		_, err = host.Load(t.Context(), pkg, policy)
		return err
	}
	printed := []byte(succeeds(t, "inspect", "--policy", path))
	if err := load(printed); err != nil {
		t.Fatal(err)
	}

	var least leastPolicy
	if err := json.Unmarshal(printed, &least); err != nil {
		t.Fatal(err)
	}
	lesser := []leastPolicy{{Grants: least.Grants}}
	for i, g := range least.Grants {
		others := slices.Delete(slices.Clone(least.Grants), i, i+1)
		lesser = append(lesser, leastPolicy{others, true})
		for j := range g.Effects {
			weaker := leastGrant{g.Capability, slices.Delete(slices.Clone(g.Effects), j, j+1)}
			lesser = append(lesser, leastPolicy{append(slices.Clone(others), weaker), true})
		}
	}
	if len(lesser) != 9 {
		t.Errorf("the policy has %d parts, want four grants, four effects and async:\n%s", len(lesser), printed)
	}
	for _, p := range lesser {
		text, _ := json.Marshal(p)
		if err := load(text); !errors.Is(err, cordon.ErrPolicyDenied) && !errors.Is(err, cordon.ErrPolicyAsync) {
			t.Errorf("%s: got %v, want a refusal", text, err)
		}
	}
}

func TestLeastPolicySaysWhichParametersItLacks(t *testing.T) {
	t.Parallel()
	pkg := built(t, "../../examples/webfiles/plugin")
	got := commandLine(t, "inspect", "--policy", pkg)
	if strings.Count(got.stderr, "also needs") != 3 {
		t.Errorf("the notes are %q", got.stderr)
	}
	policy, dir := saved(t, "policy.json", got.stdout), filepath.Dir(saved(t, "f.json", `{"city": "Graz"}`))
	if out := succeeds(t, "run", "--policy", policy, "--allow-host", "weather.test", "--mount", "data="+dir+":rw", pkg, "Stored", `"f.json"`); !strings.Contains(out, "Graz") {
		t.Errorf("got %s", out)
	}
}

// The plugin's bindings have every type that can cross, and recursive ones.
func TestSizesAddUpAndSkeletonsLoad(t *testing.T) {
	t.Parallel()
	pkg := built(t, "../../internal/test/contracttest/plugin")
	var d struct {
		Size  int
		Space inspect.Report
		Why   []inspect.Reason
	}
	if err := json.Unmarshal([]byte(succeeds(t, "inspect", "--json", "--size", pkg)), &d); err != nil {
		t.Fatal(err)
	}
	var total, named, symbols int
	for _, s := range d.Space.Packages {
		if total, named = total+s.Bytes, named+s.Code+s.Data; s.Other < 0 || s.Package == inspect.Shared && s.Bytes > d.Size/4 {
			t.Errorf("of %d bytes: %+v", d.Size, s)
		}
	}
	for _, s := range d.Space.Symbols {
		symbols += s.Bytes
	}
	if info, _ := os.Stat(pkg); int64(total) != info.Size() || symbols != named {
		t.Errorf("the packages have %d of %d bytes, and the symbols %d of %d", total, info.Size(), symbols, named)
	}
	for _, r := range d.Why {
		if r.From == "" || r.Binding != "" && len(r.Path) == 0 {
			t.Errorf("no path leads to %s", r.Binding)
		}
	}

	// The export is looked for after the plugin is loaded.
	skeleton := saved(t, "stubs.json", succeeds(t, "inspect", "--stub", pkg))
	if got := commandLine(t, "run", "--grant", "*", "--stub", skeleton, pkg, "Absent"); !strings.Contains(got.stderr, "call.export") {
		t.Error(got.stderr)
	}
}

// A long chain of functions with long, hostile names leads to many externs, of types that double at each level.
func TestInspectForgedPackage(t *testing.T) {
	t.Parallel()
	const chain, externs, levels = 5000, 300, 24
	var text strings.Builder
	text.WriteString("type Loop *Loop\ntype T0 struct{ A Loop; B [1]int }\nexport F = F0\n")
	for i := range levels {
		fmt.Fprintf(&text, "type T%d struct{ A []T%d; B []T%[2]d }\n", i+1, i)
	}
	var calls strings.Builder
	for i := range externs {
		fmt.Fprintf(&text, "extern host.x%d func() T%d, capability c%[1]d, effects Network\n", i, levels-i%(levels+1))
		fmt.Fprintf(&calls, "r%d = extern host.x%[1]d\n", i)
	}
	for i := range chain {
		fmt.Fprintf(&text, "func F%d() {\ncall F%d\ncall F0\n}\n", i, i+1)
	}
	fmt.Fprintf(&text, "func F%d() {\n%s}\nextern host.dead func()\nfunc Dead() {\nextern host.dead\n}\n", chain, &calls)
	pkg := assembled(t, text.String(), func(k *ir.Kernel) {
		name := "\x1b[2J\n\u202e" + strings.Repeat("x", 500)
		k.Files = append(k.Files, name)
		for i := range k.Funcs {
			k.Funcs[i].Name, k.Funcs[i].Pos = name, ir.Pos{File: uint32(len(k.Files) - 1), Line: 1}
		}
	})
	for _, flag := range []string{"--json=false", "--json", "--why", "--size", "--policy", "--stub"} {
		out := succeeds(t, "inspect", flag, pkg)
		if strings.ContainsAny(out, "\x1b\u202e") || len(out) > 32<<20 {
			t.Errorf("inspect %s prints control characters, or too much: %d bytes", flag, len(out))
		}
		if flag == "--why" && !strings.Contains(out, "only code that nothing reaches calls host.dead") {
			t.Errorf("got %.300s", out)
		}
	}
}
