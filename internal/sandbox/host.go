package sandbox

import (
	"context"
	"crypto/ed25519"
	"encoding/hex"
	"io"
	"slices"

	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/code"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/rules"
	"github.com/cordon/cordon/internal/signature"
)

// A Host loads plugins, and offers them a fixed set of bindings.
type Host struct {
	bindings  map[string]*binding
	dangerous []string
	sink      audit.Sink
	public    func(error) *PublicText
	backend   engine.Backend
	trust     signature.Trust
	cache     *code.Cache
	plugins   children[*Plugin]
}

// Config describes a host.
type Config struct {
	Bindings []Binding
	// Dangerous has the ids of the dangerous bindings that the host consents to.
	Dangerous []string
	Sink      audit.Sink // nil for none
	// Public returns what a plugin may read of a binding's error, or nil.
	Public         func(error) *PublicText
	Stdout, Stderr io.Writer
	Backend        engine.Backend
	CacheSize      int64
	CacheDir       string
	Rules          []string // each is a whole file
	// NeedsSignature says that one of TrustedKeys must have signed each package.
	NeedsSignature bool
	TrustedKeys    []ed25519.PublicKey
}

// PublicText is an error as a plugin reads it.
type PublicText struct{ Code, Message string }

// NewHost returns a host, or a list of all that is wrong with c.
func NewHost(c Config) (*Host, error) {
	h := &Host{bindings: map[string]*binding{}, dangerous: c.Dangerous, sink: c.Sink, public: c.Public, backend: c.Backend}
	var errs diag.List
	if err := c.Backend.Check(); err != nil {
		errs = append(errs, err)
	}
	builtIn := slices.DeleteFunc([]Binding{(&console{stdout: c.Stdout, stderr: c.Stderr}).binding(), callerBinding()}, func(own Binding) bool {
		return slices.ContainsFunc(c.Bindings, func(b Binding) bool { return b.ID == own.ID && b.isRaw() })
	})
	all := append(builtIn, c.Bindings...)
	var ids []string
	for _, desc := range all {
		ids = append(ids, desc.ID)
		if err := h.register(desc); err != nil {
			errs = append(errs, err)
		}
	}
	if c.CacheSize < 0 {
		errs = append(errs, diag.Errorf(diag.HostConfig, "the cache's size is negative"))
	}
	set, ruleErrs := rules.ForHost(c.Rules, ids)
	errs = append(errs, ruleErrs...)
	var err *diag.Error
	if c.NeedsSignature {
		if h.trust, err = signature.NewTrust(c.TrustedKeys); err != nil {
			errs = append(errs, err)
		}
	}
	if h.cache, err = code.NewCache(c.CacheSize, set, c.CacheDir); err != nil {
		errs = append(errs, err)
	}
	if len(errs) > 0 {
		return nil, errs
	}
	return h, nil
}

// NeedsSignature reports whether the host has trusted keys.
func (h *Host) NeedsSignature() bool { return h.trust.HasKeys() }

func (h *Host) register(desc Binding) *diag.Error {
	b := &binding{Binding: desc}
	switch err := b.prepare(); {
	case err != nil:
		return diag.Errorf(diag.BindingInvalid, "binding %q: %v", b.ID, err)
	case h.bindings[b.ID] != nil:
		return diag.Errorf(diag.BindingInvalid, "binding %q is registered twice", b.ID).Fix("give each binding an id of its own")
	case b.Safety == Dangerous && !slices.Contains(h.dangerous, b.ID):
		return diag.Errorf(diag.BindingInvalid, "binding %q is dangerous", b.ID).Fix("consent to it with WithDangerous(%q)", b.ID)
	}
	h.bindings[b.ID] = b
	return nil
}

// Inspect verifies a package and returns its manifest.
func (h *Host) Inspect(ctx context.Context, pkg []byte) (code.Manifest, error) {
	var file audit.Subject
	c, err := h.admit(ctx, pkg, engine.Options{Backend: h.backend}, &file)
	if err != nil {
		return code.Manifest{}, err
	}
	defer h.cache.Release(c)
	return c.Manifest(file.PackageHash, file.Signers), nil
}

// admit is the only way to the cache. It checks a file's signatures each time, and then returns its verified code,
// which the caller must release. It notes the file's hash and signers in subject, even if it refuses.
func (h *Host) admit(ctx context.Context, pkg []byte, opts engine.Options, subject *audit.Subject) (*code.Code, error) {
	opened, err := h.trust.Open(pkg)
	contentHash := hex.EncodeToString(opened.Digest[:])
	subject.PackageHash, subject.Signers = contentHash, opened.Signers
	if err != nil || len(opened.Signers) > 0 {
		subject.PackageHash = Hash(pkg)
	}
	if err != nil {
		return nil, err
	}
	return h.cache.Get(ctx, opened.Content, contentHash, opts)
}

// CacheStats returns the counts so far.
func (h *Host) CacheStats() code.Stats { return h.cache.Stats() }

// Close closes the host's plugins, and empties its cache.
func (h *Host) Close() {
	plugins := h.plugins.close()
	for _, p := range plugins {
		p.Interrupt()
	}
	for _, p := range plugins {
		p.Close()
	}
	h.cache.Close()
}

// Hash returns the SHA-256 of a package in hexadecimal, as [Plugin.Hash] would.
func Hash(pkg []byte) string { return code.Digest(pkg) }
