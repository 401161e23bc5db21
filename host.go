package cordon

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/rules"
)

// A Host loads plugins, and offers them a fixed set of bindings.
type Host struct {
	bindings map[string]*binding
	sink     AuditSink
	cache    *cache
	plugins  children[*Plugin]
}

// A HostOption configures [NewHost].
type HostOption struct{ apply func(*hostConfig) }

type hostConfig struct {
	bindings  []Binding
	dangerous []string
	sink      AuditSink
	console   console
	cacheSize int64
	cacheDir  string
	rules     []string
}

// WithBindings offers bindings to plugins. Each plugin's policy must still grant them.
func WithBindings(bindings ...Binding) HostOption {
	return HostOption{func(c *hostConfig) { c.bindings = append(c.bindings, bindings...) }}
}

// WithDangerous consents to the bindings with these ids, whose safety is [Dangerous].
func WithDangerous(ids ...string) HostOption {
	return HostOption{func(c *hostConfig) { c.dangerous = append(c.dangerous, ids...) }}
}

// WithAuditSink sends audit events to a sink. Without one, none are made.
func WithAuditSink(sink AuditSink) HostOption {
	return HostOption{func(c *hostConfig) { c.sink = sink }}
}

// WithConsole receives what plugins with the capability [ConsoleWrite] print,
// byte for byte and one write at a time. A nil writer discards, as is the default.
//
// A writer that stalls holds up no call past its limits. Up to 1 MiB then waits
// for it, and a note says how much more was dropped.
func WithConsole(stdout, stderr io.Writer) HostOption {
	return HostOption{func(c *hostConfig) { c.console.stdout, c.console.stderr = stdout, stderr }}
}

// WithCacheSize bounds the bytes of memory held by packages that stay verified and
// compiled when no plugin uses them. A compiled package takes about 20 times the
// size of its file. The default is 8 MiB.
func WithCacheSize(bytes int64) HostOption {
	return HostOption{func(c *hostConfig) { c.cacheSize = bytes }}
}

// WithRules sets the access rules, which say what plugins may use of the standard
// library and the SDK. The text is a whole rules file: a symbol to a line, with *
// as a wildcard and ! to deny. The line @default takes in [DefaultRules]:
//
//	cordon.WithRules("@default\ncrypto/hmac.*\n!regexp.*")
//
// A denial that matches nothing is [ErrRulesInvalid], with the likely spelling. For a
// binding that this host does not register, begin the rule with "!extern:".
//
// Rules govern what a plugin's code names. They are not what confines it: a
// forged package can pass off its code as the library's, and so gain computation
// on its own memory. Only bindings and the policy give it more.
func WithRules(text string) HostOption {
	return HostOption{func(c *hostConfig) { c.rules = append(c.rules, text) }}
}

// DefaultRules returns the text of the access rules that a host has without [WithRules].
func DefaultRules() string { return rules.DefaultText }

// WithCacheDir keeps native code in a directory, up to 1 GiB of it, so that a
// restarted host need not compile again. Packages are still verified.
//
// Whoever can write there can run code as the host. So the directory is created
// private, and is refused if other users can change it, or if that cannot be
// checked, as on Windows. A damaged entry is rebuilt.
func WithCacheDir(dir string) HostOption {
	return HostOption{func(c *hostConfig) { c.cacheDir = dir }}
}

// NewHost returns a host, or an [ErrorList] of all that is wrong with the options.
// It refuses a processor or a system that cannot run a plugin's native code.
func NewHost(opts ...HostOption) (*Host, error) {
	c := &hostConfig{cacheSize: defaultCacheSize}
	c.bindings = []Binding{c.console.binding()}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(c)
		}
	}
	h := &Host{bindings: map[string]*binding{}, sink: c.sink}
	var errs ErrorList
	if err := engine.CheckPlatform(); err != nil {
		errs = append(errs, err)
	}
	for _, desc := range c.bindings {
		b, err := register(desc)
		switch {
		case err != nil:
			errs = append(errs, err)
		case h.bindings[b.ID] != nil:
			errs = append(errs, diag.Errorf(ErrBindingInvalid, "binding %q is registered twice", b.ID).Fix("give each binding an id of its own"))
		case b.Safety == Dangerous && !slices.Contains(c.dangerous, b.ID):
			errs = append(errs, diag.Errorf(ErrBindingInvalid, "binding %q is dangerous", b.ID).Fix("consent to it with WithDangerous(%q)", b.ID))
		default:
			h.bindings[b.ID] = b
		}
	}
	if c.cacheSize < 0 {
		errs = append(errs, diag.Errorf(ErrHostConfig, "the cache's size is negative"))
	}
	var ids []string
	for _, desc := range c.bindings {
		ids = append(ids, desc.ID)
	}
	set, ruleErrs := rules.ForHost(c.rules, ids)
	errs = append(errs, ruleErrs...)
	dir, dirErr := openCacheDir(c.cacheDir)
	if dirErr != nil {
		errs = append(errs, dirErr)
	}
	if len(errs) > 0 {
		return nil, errs
	}
	h.cache = newCache(c.cacheSize, set, dir)
	return h, nil
}

// A LoadOption configures [Host.Load].
type LoadOption struct{ apply func(*Plugin) }

// WithName names a plugin for bindings and the audit log. Without it, the name
// is the package's import path, which its author chose.
func WithName(name string) LoadOption { return LoadOption{func(p *Plugin) { p.name = name }} }

// Load verifies a package, links it to the host's bindings, checks it against a
// policy and compiles it. None of the plugin's code runs. A refusal gives every
// reason, as an [ErrorList].
//
// Bytes that the host has loaded before are not verified or compiled again.
// They are linked and checked against the policy every time.
//
// Once ctx ends, Load returns [ErrCallCanceled], and other loads of the same bytes go on.
func (h *Host) Load(ctx context.Context, pkg []byte, policy Policy, opts ...LoadOption) (*Plugin, error) {
	p := newPlugin(h, pkg, policy)
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(p)
		}
	}
	if err := p.load(ctx, pkg); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

// Inspect verifies a package and says what it offers and needs, without linking or compiling it.
func (h *Host) Inspect(ctx context.Context, pkg []byte) (Manifest, error) {
	c, err := h.cache.get(ctx, pkg, digest(pkg))
	if err != nil {
		return Manifest{}, err
	}
	defer h.cache.release(c)
	return c.manifest(), nil
}

// Close closes the host's plugins, as [Plugin.Close] does, and empties its cache.
func (h *Host) Close() error {
	plugins := h.plugins.close()
	for _, p := range plugins {
		p.interrupt()
	}
	for _, p := range plugins {
		p.close()
	}
	h.cache.close()
	return nil
}

// A children is the set of things that closing their owner must close.
type children[T comparable] struct {
	mu     sync.Mutex
	set    map[T]struct{}
	closed bool
}

// add calls adopt and adds the child, unless the owner is closed.
func (c *children[T]) add(child T, adopt func()) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return false
	}
	if c.set == nil {
		c.set = map[T]struct{}{}
	}
	adopt()
	c.set[child] = struct{}{}
	return true
}

func (c *children[T]) remove(child T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.set, child)
}

func (c *children[T]) list() []T {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.set))
}

// close refuses more children, and returns those that are left.
func (c *children[T]) close() []T {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	return slices.Collect(maps.Keys(c.set))
}

func sortedKeys[V any](m map[string]V) string { return strings.Join(slices.Sorted(maps.Keys(m)), ", ") }
