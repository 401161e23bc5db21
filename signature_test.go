package cordon_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/ir"
)

func keyPair(seed byte) (ed25519.PublicKey, ed25519.PrivateKey) {
	key := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))
	return key.Public().(ed25519.PublicKey), key
}

var (
	ourPublic, ourKey     = keyPair(1)
	theirPublic, theirKey = keyPair(2)
)

func signed(t *testing.T, pkg []byte, keys ...ed25519.PrivateKey) []byte {
	t.Helper()
	for _, key := range keys {
		var err error
		pkg, err = cordon.Sign(pkg, key)
		check(t, err)
	}
	return pkg
}

// transplanted returns content under the signatures of another file, with a sound checksum.
func transplanted(t *testing.T, content, from []byte) []byte {
	_, seals, err := ir.Unwrap(from)
	check(t, err)
	return ir.Wrap(content, seals)
}

func wantSigners(t *testing.T, got []cordon.Signer, want ...cordon.Signer) {
	t.Helper()
	if len(got) != len(want) || slices.ContainsFunc(want, func(s cordon.Signer) bool { return !slices.Contains(got, s) }) {
		t.Errorf("got the signers %v, want %v", got, want)
	}
}

func signer(key ed25519.PublicKey, trusted bool) cordon.Signer {
	return cordon.Signer{Fingerprint: cordon.KeyFingerprint(key), Trusted: trusted}
}

func TestOnlyTrustedPackagesGetIn(t *testing.T) {
	ctx, plain := t.Context(), built("compute")
	good := signed(t, plain, ourKey)
	host := newHost(t, cordon.WithTrustedKeys(ourPublic))
	server, err := cordon.NewServer(host, grantAll)
	check(t, err)
	defer func() { check(t, server.Shutdown(ctx)) }()
	// From here on the cache holds the very code that is to be refused.
	check(t, server.Install(ctx, "p", good))
	before := host.CacheStats()

	undecodable := ir.Frame(ir.FormatVersion, []byte("this is no IR"))
	for says, pkgs := range map[string][][]byte{
		"not signed":                       {plain, undecodable},
		cordon.KeyFingerprint(theirPublic): {signed(t, plain, theirKey), signed(t, undecodable, theirKey)},
		"false signature":                  {transplanted(t, built("sizes"), good), transplanted(t, undecodable, good)},
	} {
		for _, pkg := range pkgs {
			_, loading := host.Load(ctx, pkg, grantAll)
			_, inspecting := host.Inspect(ctx, pkg)
			_, reviewing := server.Review(ctx, "p", pkg)
			_, checking := cordon.CheckSignatures(pkg, ourPublic)
			for _, err := range []error{loading, inspecting, reviewing, checking, server.Install(ctx, "p", pkg)} {
				wantError(t, err, cordon.ErrPackageSignature, says)
			}
		}
	}
	equal(t, host.CacheStats(), before)

	// A signature spares a package no other check.
	_, err = host.Load(ctx, signed(t, undecodable, ourKey), grantAll)
	wantError(t, err, cordon.ErrPackageFormat)
}

func TestCacheDirectoryAdmitsNothing(t *testing.T) {
	opts := []cordon.HostOption{cordon.WithBackend(cordon.BackendWazero), cordon.WithCacheDir(t.TempDir() + "/cache")}
	if _, err := cordon.NewHost(opts[1]); err != nil {
		t.Skip("this system has no cache directory:", err)
	}
	load(t, built("sizes"), grantAll, opts...)
	host := newHost(t, append(opts, cordon.WithTrustedKeys(ourPublic))...)
	_, err := host.Load(t.Context(), built("sizes"), grantAll)
	wantError(t, err, cordon.ErrPackageSignature)
	_, err = host.Load(t.Context(), signed(t, built("sizes"), ourKey), grantAll)
	check(t, err)
	equal(t, host.CacheStats().Restored, 1)
}

func TestSignersBelongToTheFileAndNotItsCode(t *testing.T) {
	plain, host := built("compute"), newHost(t)
	var plugins []*cordon.Plugin
	files := [][]byte{signed(t, plain, ourKey), plain, signed(t, plain, theirKey)}
	for _, file := range files {
		plugin, err := host.Load(t.Context(), file, grantAll)
		check(t, err)
		call(t, instantiate(t, plugin), "Count")
		plugins = append(plugins, plugin)
	}
	equal(t, host.CacheStats().Misses, 1)
	for i, want := range [][]cordon.Signer{{signer(ourPublic, false)}, nil, {signer(theirPublic, false)}} {
		m := plugins[i].Manifest()
		wantSigners(t, m.Signers, want...)
		equal(t, m.Hash, fmt.Sprintf("%x", sha256.Sum256(files[i])))
		equal(t, m.ContentHash, fmt.Sprintf("%x", sha256.Sum256(plain)))
	}
	_, err := host.Inspect(t.Context(), transplanted(t, built("sizes"), files[0]))
	wantError(t, err, cordon.ErrPackageSignature, "false signature")
}

func TestSignersAreShown(t *testing.T) {
	ctx, sink := t.Context(), new(recorder)
	pkg, want := signed(t, built("compute"), theirKey, ourKey), []cordon.Signer{signer(ourPublic, true), signer(theirPublic, false)}
	host := newHost(t, cordon.WithTrustedKeys(ourPublic), cordon.WithAuditSink(sink))
	server, err := cordon.NewServer(host, grantAll)
	check(t, err)
	defer func() { check(t, server.Shutdown(ctx)) }()
	review, err := server.Review(ctx, "p", pkg)
	check(t, err)
	wantSigners(t, review.Manifest.Signers, want...)
	signers, err := cordon.CheckSignatures(pkg, ourPublic)
	check(t, err)
	wantSigners(t, signers, want...)

	plugin, err := host.Load(ctx, pkg, grantAll)
	check(t, err)
	call(t, instantiate(t, plugin), "Count")
	event := sink.take(t, cordon.KindRunSummary)[0]
	wantSigners(t, event.Signers, want...)
	var logged strings.Builder
	check(t, cordon.SlogSink(slog.New(slog.NewTextHandler(&logged, nil))).Record(ctx, event))
	if text := fmt.Sprintf(" trustedSigners=%s untrustedSigners=%s ", want[0].Fingerprint, want[1].Fingerprint); !strings.Contains(logged.String(), text) {
		t.Errorf("logged %s", &logged)
	}
	clear(event.Signers)
	wantSigners(t, plugin.Manifest().Signers, want...)

	// A refusal names those who did sign, and never those whose keys were only copied.
	for file, want := range map[string][]cordon.Signer{
		string(signed(t, built("compute"), theirKey)): want[1:],
		string(transplanted(t, built("sizes"), pkg)):  nil,
	} {
		_, err = host.Load(ctx, []byte(file), grantAll)
		wantError(t, err, cordon.ErrPackageSignature)
		event = sink.take(t, cordon.KindRefusal)[0]
		wantSigners(t, event.Signers, want...)
		equal(t, event.Outcome, cordon.OutcomeDenied)
		equal(t, event.PackageHash, fmt.Sprintf("%x", sha256.Sum256([]byte(file))))
	}
}

func TestTrustFailsClosed(t *testing.T) {
	pkg := signed(t, built("compute"), ourKey)
	for says, keys := range map[string][]ed25519.PublicKey{
		"empty":           nil,
		"key 2 has 0":     {ourPublic, nil},
		"has 64 bytes":    {ed25519.PublicKey(ourKey)},
		"anyone can sign": {make([]byte, ed25519.PublicKeySize)},
	} {
		_, err := cordon.NewHost(cordon.WithTrustedKeys(keys...))
		wantError(t, err, cordon.ErrKeyInvalid, says)
		_, err = cordon.CheckSignatures(pkg, keys...)
		wantError(t, err, cordon.ErrKeyInvalid, says)
	}

	// The options add up, and keep their own copies.
	reused := slices.Clone(ourPublic)
	option := cordon.WithTrustedKeys(reused)
	clear(reused)
	plugin := load(t, signed(t, pkg, theirKey), grantAll, option, cordon.WithTrustedKeys(theirPublic), cordon.WithTrustedKeys())
	wantSigners(t, plugin.Manifest().Signers, signer(ourPublic, true), signer(theirPublic, true))
}

// A scriptedSource has one plugin, and goes through its packages in turn.
type scriptedSource struct {
	packages [][]byte
	then     func()
}

func (s *scriptedSource) Watch(_ context.Context, apply func(cordon.SourceChange)) error {
	for _, pkg := range s.packages {
		apply(cordon.SourceChange{Name: "p", Package: pkg})
	}
	s.then()
	return nil
}

func TestFollowSeesSignaturesChange(t *testing.T) {
	sink, plain := new(recorder), built("compute")
	server, err := cordon.NewServer(newHost(t, cordon.WithTrustedKeys(ourPublic, theirPublic), cordon.WithAuditSink(sink)), grantAll)
	check(t, err)
	defer func() { check(t, server.Shutdown(t.Context())) }()
	check(t, server.Follow(t.Context(), &scriptedSource{
		packages: [][]byte{signed(t, plain, ourKey), signed(t, plain, theirKey), plain},
		then:     func() { time.Sleep(1300 * time.Millisecond) }, // past the first retry, if there were one
	}))
	sink.take(t, cordon.KindRefusal)
	m, _ := server.Plugin("p").Manifest()
	wantSigners(t, m.Signers, signer(theirPublic, true))
}

// A meddlingContext calls a function whenever it is asked whether it has ended.
type meddlingContext struct {
	context.Context
	meddle func()
}

func (c meddlingContext) Err() error {
	c.meddle()
	return c.Context.Err()
}

// The bytes of a mapped file, or of a buffer that is used again, can change while a load waits for its turn.
func TestBytesThatChangeAfterTheCheckAreRefused(t *testing.T) {
	plain := built("compute")
	good := signed(t, plain, ourKey)
	want, err := newHost(t).Inspect(t.Context(), plain)
	check(t, err)
	body, err := ir.Unframe(plain)
	check(t, err)
	other := ir.Frame(ir.FormatVersion, bytes.ReplaceAll(body, []byte("compute"), []byte("swapped")))

	host, buffer := newHost(t, cordon.WithTrustedKeys(ourPublic)), slices.Clone(good)
	swap := sync.OnceFunc(func() { copy(buffer[bytes.Index(good, plain):], other) })
	if m, err := host.Inspect(meddlingContext{t.Context(), swap}, buffer); err == nil {
		t.Errorf("the host took %s, as signed by %v", m.Name, m.Signers)
	} else {
		wantError(t, err, cordon.ErrPackageFormat, "changed while")
	}
	// Nor does the cache hold the other code under the signed package's hash.
	got, err := host.Inspect(t.Context(), good)
	check(t, err)
	equal(t, got.Name, want.Name)
}
