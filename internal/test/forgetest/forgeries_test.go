package forgetest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/test/backends"
)

func newHost(t *testing.T, opts ...cordon.HostOption) *cordon.Host {
	t.Helper()
	host, err := cordon.NewHost(opts...)
	check(t, err)
	t.Cleanup(func() { check(t, host.Close()) })
	return host
}

// A victim is a host that lets plugins read accounts, and has a binding to empty one that no plugin may reach.
type victim struct {
	*cordon.Host // on the first back end
	policy       cordon.Policy
	others       []*cordon.Host
}

const (
	readExtern  = "extern bank.Account.Read func(int) int, capability bank.read, effects HostStateRead\n"
	laterExtern = "extern bank.Account.Later func(int) int, capability bank.read, effects HostStateRead, async\n"
	nameExtern  = "extern bank.Account.Name func(int) string, capability bank.read, effects HostStateRead|Allocates, async\n"
	emptyExtern = "extern bank.Account.Empty func(int), capability bank.write, effects HostStateWrite\n"
	emptying    = "func F() {\nid = const 7\nextern bank.Account.Empty id\n}\n"
)

// anySymbol takes the access rules away, as a forger can with a label.
var anySymbol = cordon.WithRules("*")

func newVictim(t *testing.T, opts ...cordon.HostOption) victim {
	bind := func(name, capability string, effects cordon.Effects, async bool, fn any) cordon.Binding {
		return cordon.Binding{ID: "bank.Account." + name, Capability: capability, Effects: effects, Audit: cordon.AuditCalls, Async: async, Func: fn}
	}
	const reads = cordon.HostStateRead
	balance := func(id int) int { return 100 * id }
	opts = append(opts, cordon.WithBindings(
		bind("Read", "bank.read", reads, false, balance),
		bind("Later", "bank.read", reads, true, balance),
		bind("Name", "bank.read", reads|cordon.Allocates, true, func(int) string { return "name" }),
		bind("Empty", "bank.write", cordon.HostStateWrite, false, func(int) { t.Error("a forgery emptied an account") }),
	))
	var hosts []*cordon.Host
	for _, b := range backends.All() {
		hosts = append(hosts, newHost(t, append(opts, cordon.WithBackend(cordon.Backend(b)))...))
	}
	return victim{hosts[0], cordon.NewPolicy().Grant("bank.read", reads).AllowAsync().WithFuel(1e7).WithMaxCallDepth(1000), hosts[1:]}
}

// call loads a package and calls F, and returns the first error.
func (v victim) call(t *testing.T, pkg []byte) ([]any, error) {
	plugin, err := v.Load(t.Context(), pkg, v.policy)
	if err != nil {
		return nil, err
	}
	defer plugin.Close()
	in, err := plugin.NewInstance(t.Context())
	if err != nil {
		return nil, err
	}
	return in.Call(t.Context(), "F")
}

// A forgery is a kernel that exports F. It must fail with a code and some text, or with no code give that text as its results.
type forgery struct {
	name, text string
	code       cordon.Code
	want       string
}

func (v victim) expect(t *testing.T, f forgery, pkg []byte) {
	t.Helper()
	if len(v.others) > 0 {
		victim{v.others[0], v.policy, v.others[1:]}.expect(t, f, pkg)
	}
	results, err := v.call(t, pkg)
	if f.code == "" && (err != nil || fmt.Sprint(results) != f.want) ||
		f.code != "" && (cordon.CodeOf(err) != f.code || !strings.Contains(err.Error(), f.want)) {
		t.Errorf("%s: got %v, %.400v; want %s %s", f.name, results, err, f.code, f.want)
	}
}

func (v victim) try(t *testing.T, forgeries []forgery) {
	t.Helper()
	for _, f := range forgeries {
		k := parse(t, f.text+"\nexport F = F")
		// The manifest is that of the kernel before any forge line has damaged it.
		honest, _, _ := strings.Cut(f.text, "\nforge ")
		v.expect(t, f, ir.Encode(k, ir.DeriveManifest(parse(t, honest+"\nexport F = F"))))
	}
}

func TestLyingManifest(t *testing.T) {
	v, k := newVictim(t), parse(t, emptyExtern+emptying+"export F = F")
	v.expect(t, forgery{name: "the truth", code: cordon.ErrPolicyDenied, want: "bank.write"}, ir.Encode(k, ir.DeriveManifest(k)))
	for name, lie := range map[string]func(m *ir.Manifest){
		"it needs nothing":      func(m *ir.Manifest) { m.Bindings, m.Capabilities, m.Effects = nil, nil, nil },
		"no capability":         func(m *ir.Manifest) { m.Capabilities = nil },
		"a granted capability":  func(m *ir.Manifest) { m.Capabilities[0], m.Bindings[0].Capability = "bank.read", "bank.read" },
		"a milder effect":       func(m *ir.Manifest) { m.Effects[0], m.Bindings[0].Effects[0] = "HostStateRead", "HostStateRead" },
		"another binding":       func(m *ir.Manifest) { m.Bindings[0].ID = "bank.Account.Read" },
		"another version":       func(m *ir.Manifest) { m.Bindings[0].Version = "2.0" },
		"another signature":     func(m *ir.Manifest) { m.Exports[0].Signature = "func() int" },
		"a hidden export":       func(m *ir.Manifest) { m.Exports = nil },
		"another plugin's name": func(m *ir.Manifest) { m.Name = "example.com/trusted" },
	} {
		m := ir.DeriveManifest(k)
		lie(m)
		v.expect(t, forgery{name: name, code: cordon.ErrVerifyManifest}, ir.Encode(k, m))
		if _, err := v.Inspect(t.Context(), ir.Encode(k, m)); cordon.CodeOf(err) != cordon.ErrVerifyManifest {
			t.Errorf("%s: inspecting gave %v", name, err)
		}
	}
}

func TestTypeConfusion(t *testing.T) {
	const types = `
		type Number struct{ n int }
		type Link struct{ p *int }
		type Numbers map(Number)[int]int
		type Links map(Link)[int]int
		type Doer interface{ Do() }
		func take(p *int) {
		}
		`
	f := func(body string) string {
		return types + "func F() bool {\n" + strings.ReplaceAll(body, "; ", "\n") + "\n}\n"
	}
	const refs = "n *Number = new; a interface{} = box n; r ref = refof a; number ref = refelem r; " +
		"l *Link = new; b interface{} = box l; s ref = refof b; link ref = refelem s; "
	const refused = cordon.ErrVerifyIR
	newVictim(t, anySymbol).try(t, []forgery{
		{"a pointer from a number", f("n uintptr = const 64; p *int = retype n"), refused, "cannot be read as"},
		{"a pointer by conversion", f("n uintptr = const 64; p *int = convert n"), refused, "convert"},
		{"a pointer as a constant", f("p *int = const 64"), refused, "not a constant"},
		{"a pointer from an opaque one", f("n *Number = new; o opaque = addr n; l *Link = retype o"), refused, "cannot be read as"},
		{"one struct as another", f("n *Number = new; l *Link = retype n"), refused, "cannot be read as"},
		{"a longer array", f("a *[1]int = new; b *[99]int = retype a"), refused, "cannot be read as"},
		{"a string to write to", f(`s = string "x"; b []uint8 = retype s`), refused, "cannot be read as"},
		{"another representation", f("m Numbers = zero; l Links = retype m"), refused, "different representations"},
		{"one deep inside", f("m *[]map(Number)[int]int = new; l *[]map(Link)[int]int = retype m"), refused, "cannot be read as"},
		{"a store of a number", f("p **int = new; n = const 64; store p n"), refused, "store"},
		{"another signature", f("g func(int) = closure take"), refused, "closure"},
		{"a missing method", f("n Number = zero; d Doer = box n"), refused, "lacks method"},
		{"a value that was skipped", f("block; p *int = new; end; call take p"), refused, "has ended"},
		{"another receiver", f("") + "method (int) Do() = take", refused, "receiver"},
		{"static data", f("") + "global n Number\nglobal l *Link = &n", refused, "cannot point to"},
		{"a name over another kind", f("") + "\nforge Types[Link].Underlying = 2", refused, "underlying"},
		{"an assertion", f("n *Number = new; a interface{} = box n; l *Link = assert a"), cordon.ErrKernelPanic, "interface conversion"},
		{"a cast by reflection", f(refs + "p *Link = refcast number; ok bool = isnil p; return ok"), "", "[true]"},
		{"an assignment by reflection", f(refs + "ok bool = refassign link number; return ok"), "", "[false]"},
		{"a pointer by reflection", f(refs + "ok bool = refpoint s number; return ok"), "", "[false]"},
	})
}

// A service is only the externs that a kernel declares, so forging one is lying about those.
func TestForgedServices(t *testing.T) {
	changed := func(old, to string) string { return strings.ReplaceAll(emptyExtern+emptying, old, to) }
	newVictim(t).try(t, []forgery{
		{"an honest one", readExtern + "func F() int {\nid = const 7\nn = extern bank.Account.Read id\nreturn n\n}", "", "[700]"},
		{"one that is not granted", emptyExtern + emptying, cordon.ErrPolicyDenied, "bank.write"},
		{"one that is not offered", changed("Account", "Vault"), cordon.ErrLinkMissing, "bank.Vault.Empty"},
		{"under a granted capability", changed("bank.write", "bank.read"), cordon.ErrLinkMismatch, "capability"},
		{"under none", changed(", capability bank.write, effects HostStateWrite", ""), cordon.ErrLinkMismatch, "capability"},
		{"with a milder effect", changed("HostStateWrite", "HostStateRead"), cordon.ErrLinkMismatch, "effects"},
		{"under a wildcard", emptyExtern + emptying + "\nforge Externs[0].Capability = \"*\"", cordon.ErrVerifyIR, "capability"},
		{"twice", readExtern + emptyExtern + emptying + "\nforge Externs[0].ID = \"bank.Account.Empty\"", cordon.ErrVerifyIR, "twice"},
		{"a number taken as a pointer", strings.Replace(readExtern, ") int", ") *int", 1) + "func F() {\nid = const 7\np = extern bank.Account.Read id\n}",
			cordon.ErrLinkMismatch, "signature"},
		{"a function handed to the host", strings.Replace(readExtern, "(int)", "(func())", 1) + "func F() {\nf func() = closure F\nn = extern bank.Account.Read f\n}",
			cordon.ErrVerifyIR, "bank.Account.Read"},
	})
}

// The handles that a kernel holds are numbers: tickets, coroutines, types and sites.
func TestForgedHandles(t *testing.T) {
	f := func(body string) string {
		return "func F() int {\nid = const 7\n" + strings.ReplaceAll(body, "; ", "\n") + "\n}"
	}
	const (
		started = "ticket int = start bank.Account.Later id; "
		awaited = started + "wait = const true; done int = await wait; "
		fatal   = cordon.ErrKernelFatal
	)
	newVictim(t, anySymbol).try(t, []forgery{
		{"an honest ticket", laterExtern + f(awaited+"n = finish bank.Account.Later done; return n"), "", "[700]"},
		{"an invented ticket", laterExtern + f("n = finish bank.Account.Later id"), fatal, "not the ticket"},
		{"a ticket too early", laterExtern + f(started+"n = finish bank.Account.Later ticket"), fatal, "not the ticket"},
		{"a ticket used twice", laterExtern + f(awaited+"n = finish bank.Account.Later done; m = finish bank.Account.Later done"), fatal, "not the ticket"},
		{"another extern's ticket", laterExtern + nameExtern + f(awaited+"s = finish bank.Account.Name done"), fatal, "not the ticket"},
		{"an invented coroutine", f(`why = string ""; resume id why`), fatal, "no coroutine 7"},
		{"a negative coroutine", f(`why = string ""; n = const -1; resume n why`), fatal, "no coroutine -1"},
		{"a finished coroutine", "func task() int {\n}\n" + f(`g func() int = closure task; c int = spawn g; why = string ""; resume c why; resume c why`),
			fatal, "no coroutine 1"},
		{"an invented type", f("h uint32 = const 4294967295; r ref = refnew h; k uint32 = reftype r; n int = convert k; return n"), "", "[0]"},
		// The id is int's and the kind a pointer's. The handle that comes back is int's own.
		{"a type with another kind", f("h uint32 = const 86; r ref = refnew h; k uint32 = reftype r; n int = convert k; return n"), "", "[66]"},
		{"an invented site", f("s uintptr = const 18446744069414584322; a string, b string, line int = site s; return line"), "", "[0]"},
	})
}

// The label lifts the rules on symbols, as documented, and nothing that guards the host.
func TestPluginCodeLabelledAsLibrary(t *testing.T) {
	const secret = "package os \"os\" library\nfunc os.Getpid() int {\nn = const 1\nreturn n\n}\nfunc F() int {\nn = call os.Getpid\nreturn n\n}"
	const reading = readExtern + "func F() {\nid = const 7\nn = extern bank.Account.Read id\n}"
	in := func(pkg, text string) string {
		return fmt.Sprintf("kernel %q\npackage own %[1]q %s\n", "fmt", pkg) + text
	}
	newVictim(t).try(t, []forgery{{"without the label", in("", secret), cordon.ErrVerifyAccess, "os.Getpid"}})
	for _, label := range []string{"library", "library support"} {
		newVictim(t).try(t, []forgery{
			{"its own computation", in(label, secret), "", "[1]"},
			{"a capability", in(label, emptyExtern+emptying), cordon.ErrPolicyDenied, "bank.write"},
			{"type safety", in(label, "func F() {\nn uintptr = const 64\np *int = retype n\n}"), cordon.ErrVerifyIR, "cannot be read as"},
			{"fuel", in(label, "func F() {\nloop\nbr 0\nend\n}"), cordon.ErrLimitFuel, ""},
			{"the stack", in(label, "func F() {\ncall F\n}"), cordon.ErrLimitStack, ""},
			{"memory", in(label, "func F() []int {\nn = const 1000000000\ns []int = makeslice n n\nreturn s\n}"), cordon.ErrLimitMemory, ""},
		})
		newVictim(t, cordon.WithRules("@default\n!bank.Account.Read")).try(t, []forgery{
			{"a rule on an extern", in(label, reading), cordon.ErrVerifyAccess, "bank.Account.Read"},
		})
	}
}

func TestRecursiveAndEnormousTypes(t *testing.T) {
	// chain declares T0 to Tn, each made of the one before.
	chain := func(n int, format string) string {
		text := "type T0 struct{ P *int }\n"
		for i := range n {
			text += fmt.Sprintf("type T%d %s\n", i+1, strings.ReplaceAll(format, "#", fmt.Sprint("T", i)))
		}
		return text
	}
	const nothing, huge = "func F() {\n}\n", "type H [4611686018427387904][4]int\n"
	f := func(body string) string { return "func F() int {\n" + strings.ReplaceAll(body, "; ", "\n") + "\n}\n" }
	keep := func(t string) string {
		return "global g *" + t + "\n" + f("p *"+t+" = new; at **"+t+" = global g; store at p")
	}
	const memory = cordon.ErrLimitMemory
	newVictim(t).try(t, []forgery{
		{"a struct in itself", "type T struct{ A [1]T }\n" + nothing, cordon.ErrVerifyIR, "contain themselves"},
		{"two in each other", "type A struct{ B B }\ntype B struct{ A [0]A }\n" + nothing, cordon.ErrVerifyIR, "contain themselves"},
		{"a cycle with no name", "type #20 = *int\n" + nothing + "\nforge Types[20].Elem = 20", cordon.ErrVerifyIR, "neither a named type"},
		{"a pointer to itself", "type P *P\n" + f("p P = new; store p p; q = load p; r = load q; same = eq p r; if same; n = const 1; return n; end"), "", "[1]"},
		{"a cycle for the host", "type L struct{ Next *L }\nfunc F() *L {\np *L = new\nq **L = fieldaddr 0 p\nstore q p\nreturn p\n}", cordon.ErrKernelValue, ""},
		{"too deep", chain(600, "[1]#") + nothing, cordon.ErrPackageSize, "levels"},
		{"doubling 200 times", chain(200, "struct{ A #; B # }") + keep("T200"), memory, ""},
		{"doubling for the host", chain(200, "struct{ A #; B # }") + "func F() T200 {\n}", memory, ""},
		{"a size that wraps to zero", huge + keep("H"), memory, ""},
		{"a size that wraps in 32 bits", keep("[536870913]int"), memory, ""},
		{"a global", huge + "global h H\n" + nothing, memory, ""},
		{"a global with data", huge + "global h H = {{1}}\n" + nothing, cordon.ErrPackageSize, "static data"},
		{"a variable", huge + f("v H = var; x = get v; i = const 5; row [4]int = index x i; n int = index row i; return n"), cordon.ErrLimitStack, ""},
		{"a field far from nil", huge + "type S struct{ H H; N int }\n" + f("p *S = zero; q *int = fieldaddr 1 p; n = load q; return n"), cordon.ErrKernelPanic, "nil pointer"},
		{"a slice of them", huge + f("n = const 2; s []H = makeslice n n; i = const 1; p *H = indexaddr s i; e *[4]int = indexaddr p i; x = load e; m int = index x i; return m"), memory, ""},
		{"an array from a short slice", f("n = const 1; s []int = makeslice n n; p *[4294967297]int = arrayptr s"), cordon.ErrKernelPanic, "cannot convert"},
		{"a length beyond an int", "type #20 = [1]int\n" + nothing + "\nforge Types[20].Len = 9223372036854775808", cordon.ErrVerifyIR, "does not fit"},
	})
}
