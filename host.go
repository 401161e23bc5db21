package cordon

import (
	"context"
	"io"

	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/rules"
	"github.com/cordon/cordon/internal/sandbox"
)

// A Host loads plugins, and offers them a fixed set of bindings.
type Host struct{ inner *sandbox.Host }

// A HostOption configures [NewHost].
type HostOption struct{ apply func(*sandbox.Config) }

// WithBindings offers bindings to plugins. Each plugin's policy must still grant them.
func WithBindings(bindings ...Binding) HostOption {
	return HostOption{func(c *sandbox.Config) { c.Bindings = append(c.Bindings, convertAll(bindings, Binding.inner)...) }}
}

// WithDangerous consents to the bindings with these ids, whose safety is [Dangerous].
func WithDangerous(ids ...string) HostOption {
	return HostOption{func(c *sandbox.Config) { c.Dangerous = append(c.Dangerous, ids...) }}
}

// WithAuditSink sends audit events to a sink. Without one, none are made.
func WithAuditSink(sink AuditSink) HostOption {
	return HostOption{func(c *sandbox.Config) { c.Sink = innerSink(sink) }}
}

// WithConsole receives what plugins with the capability [ConsoleWrite] print,
// byte for byte and one write at a time. A nil writer discards, as is the default.
//
// A writer that stalls holds up no call past its limits. Up to 1 MiB then waits
// for it, and a note says how much more was dropped.
func WithConsole(stdout, stderr io.Writer) HostOption {
	return HostOption{func(c *sandbox.Config) { c.Stdout, c.Stderr = stdout, stderr }}
}

// WithCacheSize bounds the bytes of memory held by packages that stay verified and
// compiled when no plugin uses them. A compiled package takes about 20 times the
// size of its file. The default is 8 MiB.
func WithCacheSize(bytes int64) HostOption {
	return HostOption{func(c *sandbox.Config) { c.CacheSize = bytes }}
}

// WithRules sets the access rules, which say what plugins may use of the standard
// library and the SDK. The text is a whole rules file: a symbol to a line, with *
// as a wildcard and ! to deny. The line @default takes in [DefaultRules]:
//
//	cordon.WithRules("@default\ncrypto/hmac.*\n!regexp.*")
//
// The sets @crypto, @reflect and @os each add to the defaults, and may share a line:
//
//	cordon.WithRules("@crypto,@reflect")
//
// A denial that matches nothing is [ErrRulesInvalid], with the likely spelling. For a
// binding that this host does not register, begin the rule with "!extern:".
//
// Rules govern what a plugin's code names. They are not what confines it: a
// forged package can pass off its code as the library's, and so gain computation
// on its own memory. Only bindings and the policy give it more. To make the rules
// binding, take only packages that a builder you trust has signed: see [WithTrustedKeys].
func WithRules(text string) HostOption {
	return HostOption{func(c *sandbox.Config) { c.Rules = append(c.Rules, text) }}
}

// DefaultRules returns the text of the access rules that a host has without [WithRules].
func DefaultRules() string { return rules.DefaultText }

// A Backend turns plugins into machine code. Results, fuel and limits are the same on all.
type Backend string

// The back ends.
const (
	// BackendNative compiles each function when it is first called, and checks the machine code before
	// it runs. It needs Linux on an amd64 processor with AVX2 and BMI2, and 4 GiB of addresses for each instance.
	BackendNative Backend = "native"
	// BackendWazero compiles a whole package as it is loaded. It runs on every platform.
	BackendWazero Backend = "wazero"
)

// WithBackend chooses a back end. The default is [BackendNative] where that can run and the
// process's addresses are not limited, and otherwise [BackendWazero].
func WithBackend(b Backend) HostOption {
	return HostOption{func(c *sandbox.Config) { c.Backend = engine.Backend(b) }}
}

// WithCacheDir keeps the code of [BackendWazero] in a directory, up to 1 GiB of it, so that a
// restarted host need not compile again. Packages are still verified. [BackendNative] compiles
// nothing in loading, and leaves the directory empty.
//
// Whoever can write there can run code as the host. So the directory is created
// private, and is refused if other users can change it, or if that cannot be
// checked, as on Windows. A damaged entry is rebuilt.
func WithCacheDir(dir string) HostOption {
	return HostOption{func(c *sandbox.Config) { c.CacheDir = dir }}
}

// NewHost returns a host, or an [ErrorList] of all that is wrong with the options.
// It refuses a processor or a system that cannot run a plugin's native code.
func NewHost(opts ...HostOption) (*Host, error) {
	c := sandbox.Config{CacheSize: 8 << 20, Public: publicText}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&c)
		}
	}
	h, err := sandbox.NewHost(c)
	if err != nil {
		return nil, publish(err)
	}
	return &Host{h}, nil
}

// A LoadOption configures [Host.Load].
type LoadOption sandbox.LoadOption

// WithName names a plugin for bindings and the audit log. Without it, the name
// is the package's import path, which its author chose.
func WithName(name string) LoadOption { return LoadOption(sandbox.WithName(name)) }

// Load verifies a package, links it to the host's bindings, checks it against a
// policy and compiles it. None of the plugin's code runs. A refusal gives every
// reason, as an [ErrorList].
//
// Bytes that the host has loaded before are not verified or compiled again.
// Their signatures, links and policy are checked every time.
//
// Once ctx ends, Load returns [ErrCallCanceled], and other loads of the same bytes go on.
func (h *Host) Load(ctx context.Context, pkg []byte, policy Policy, opts ...LoadOption) (*Plugin, error) {
	inner := convertAll(opts, func(opt LoadOption) sandbox.LoadOption { return sandbox.LoadOption(opt) })
	p, err := h.inner.Load(ctx, pkg, policy.inner(), inner...)
	return (*Plugin)(p), publish(err)
}

// Inspect verifies a package and says what it offers and needs, without linking or compiling it.
func (h *Host) Inspect(ctx context.Context, pkg []byte) (Manifest, error) {
	m, err := h.inner.Inspect(ctx, pkg)
	return publishManifest(m), publish(err)
}

// CacheStats describes a host's cache of verified and compiled packages.
type CacheStats struct {
	// Hits and Misses count the loads and inspections that found a package
	// verified, and those that had to verify it.
	Hits, Misses int64
	// Compilations counts the times that a package was compiled to native code,
	// and Restored the times that the cache's directory had that code instead.
	Compilations, Restored int64
	// Packages counts those held now, in use or not.
	Packages int
}

// CacheStats returns the counts so far.
func (h *Host) CacheStats() CacheStats { return CacheStats(h.inner.CacheStats()) }

// Close closes the host's plugins, as [Plugin.Close] does, and empties its cache.
func (h *Host) Close() error {
	h.inner.Close()
	return nil
}
