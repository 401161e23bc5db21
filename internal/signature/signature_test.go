package signature

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
)

const header, checksum, envelope = 14, 4, 0x8000 | ir.EnvelopeVersion

var content = ir.Frame(1, []byte("no IR is decoded here"))

func keyOf(seed byte) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))
}

func publicKeyOf(seed byte) ed25519.PublicKey { return keyOf(seed).Public().(ed25519.PublicKey) }

func signedBy(t testing.TB, file []byte, seeds ...byte) []byte {
	t.Helper()
	for _, seed := range seeds {
		var err error
		if file, err = Sign(file, keyOf(seed)); err != nil {
			t.Fatal(err)
		}
	}
	return file
}

func trustIn(t testing.TB, seed byte) Trust {
	trust, err := NewTrust([]ed25519.PublicKey{publicKeyOf(seed)})
	if err != nil {
		t.Fatal(err)
	}
	return trust
}

func bodyOf(file []byte) []byte { return bytes.Clone(file[header : len(file)-checksum]) }

func wantError(t *testing.T, err error, code diag.Code, text string) {
	t.Helper()
	if diag.CodeOf(err) != code || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %s with %q", err, code, text)
	}
}

func TestTheSameSignersGiveTheSameFile(t *testing.T) {
	want := signedBy(t, content, 1, 2, 3)
	if !bytes.Equal(signedBy(t, content, 3, 1, 1, 2, 3), want) {
		t.Error("the order of signing, or signing again, changed the file")
	}
	file := want
	for _, step := range []struct {
		seed  byte
		found bool
		want  []byte
	}{{4, false, want}, {2, true, signedBy(t, content, 1, 3)}, {1, true, signedBy(t, content, 3)}, {3, true, content}, {3, false, content}} {
		got, found, err := Remove(file, Fingerprint(publicKeyOf(step.seed)))
		if err != nil || found != step.found || !bytes.Equal(got, step.want) {
			t.Fatalf("removing key %d: got %x, %t, %v", step.seed, got, found, err)
		}
		file = got
	}
}

// A forger can repair the checksum, so each change is tried both ways.
func TestNoByteOfASignedFileIsFree(t *testing.T) {
	file, trust := signedBy(t, content, 1, 2), trustIn(t, 1)
	if p, err := trust.Open(file); err != nil || !bytes.Equal(p.Content, content) {
		t.Fatalf("got %v, %v", p, err)
	}
	forgeries := [][]byte{append(bytes.Clone(file), 0), ir.Frame(envelope, append(bodyOf(file), 0))}
	for i := range file {
		changed := bytes.Clone(file)
		changed[i] ^= 1 << (i % 8)
		forgeries = append(forgeries, changed, file[:i])
		if repaired := ir.Frame(binary.LittleEndian.Uint16(changed[8:]), bodyOf(changed)); !bytes.Equal(repaired, file) {
			forgeries = append(forgeries, repaired)
		}
	}
	for _, forgery := range forgeries {
		if _, err := trust.Open(forgery); !strings.HasPrefix(string(diag.CodeOf(err)), "package.") {
			t.Fatalf("%x: got %v", forgery, err)
		}
	}
}

func TestMalformedFiles(t *testing.T) {
	file := signedBy(t, content, 1, 2)
	_, seals, _ := ir.Unwrap(file)
	digest := sha256.Sum256(content)
	signing := func(text []byte) []byte {
		return ir.Wrap(content, []ir.Seal{{Key: [32]byte(publicKeyOf(1)), Value: [64]byte(ed25519.Sign(keyOf(1), text))}})
	}
	// The neutral point is its own signature of anything.
	weak := ir.Seal{Key: [32]byte{1}, Value: [64]byte{1}}
	for _, c := range []struct {
		file []byte
		code diag.Code
		text string
	}{
		{nil, diag.PackageFormat, "empty"},
		{[]byte("package main\n"), diag.PackageFormat, "Go source"},
		{file[:len(file)-1], diag.PackageFormat, "truncated"},
		{ir.Frame(envelope+1, bodyOf(file)), diag.PackageVersion, "signature format version 2"},
		{ir.Frame(envelope-1, bodyOf(file)), diag.PackageFormat, "no signature format version 0"},
		{ir.Frame(envelope, nil), diag.PackageFormat, "list of signatures is empty"},
		{ir.Frame(envelope, append([]byte{0}, content...)), diag.PackageFormat, "list of signatures is empty"},
		{ir.Wrap(nil, seals), diag.PackageFormat, "nothing follows"},
		{ir.Wrap(content, []ir.Seal{seals[1], seals[0]}), diag.PackageFormat, "out of order"},
		{ir.Wrap(content, []ir.Seal{seals[0], seals[0]}), diag.PackageFormat, "repeated"},
		{ir.Wrap(file, seals), diag.PackageFormat, "another signed package"},
		{ir.Wrap(content, make([]ir.Seal, ir.MaxSignatures+1)), diag.PackageSize, "17 signatures"},
		{ir.Wrap(content, []ir.Seal{weak}), diag.PackageSignature, "false signature"},
		{signing(content), diag.PackageSignature, "false signature"},
		{signing(digest[:]), diag.PackageSignature, "false signature"},
	} {
		p, err := trustIn(t, 1).Open(c.file)
		wantError(t, err, c.code, c.text)
		if p.Signers != nil {
			t.Errorf("%s: it has the signers %v", c.text, p.Signers)
		}
		_, err = Sign(c.file, keyOf(3))
		wantError(t, err, c.code, c.text)
	}
}

func TestSigningKeepsToTheLimits(t *testing.T) {
	file := content
	for seed := range byte(ir.MaxSignatures) {
		file = signedBy(t, file, seed)
	}
	if p, err := trustIn(t, 7).Open(signedBy(t, file, 0)); err != nil || len(p.Signers) != ir.MaxSignatures {
		t.Errorf("got %d signers and %v", len(p.Signers), err)
	}
	_, err := Sign(file, keyOf(ir.MaxSignatures))
	wantError(t, err, diag.PackageSize, "--remove")
	_, err = Sign(ir.Frame(1, make([]byte, ir.MaxPackageSize-header-checksum)), keyOf(1))
	wantError(t, err, diag.PackageSize, "signed, the package would have")
}

// A service signs with a key that it does not hand out.
type service struct {
	ed25519.PrivateKey
	sign func(text []byte) ([]byte, error)
}

func (s service) Sign(_ io.Reader, text []byte, _ crypto.SignerOpts) ([]byte, error) {
	return s.sign(text)
}

func TestSigners(t *testing.T) {
	got, err := Sign(content, service{keyOf(1), func(text []byte) ([]byte, error) { return ed25519.Sign(keyOf(1), text), nil }})
	if err != nil || !bytes.Equal(got, signedBy(t, content, 1)) {
		t.Errorf("got %x, %v", got, err)
	}
	down := errors.New("the service is down")
	if _, err = Sign(content, service{keyOf(1), func([]byte) ([]byte, error) { return nil, down }}); !errors.Is(err, down) {
		t.Errorf("got %v", err)
	}
	other, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	for _, c := range []struct {
		key  crypto.Signer
		text string
	}{
		{nil, "missing"}, {ed25519.PrivateKey(nil), "missing"}, {keyOf(1)[:32], "wrong size"}, {other, "ECDSA"},
		{make(ed25519.PrivateKey, ed25519.PrivateKeySize), "anyone can sign"},
		{service{keyOf(1), func([]byte) ([]byte, error) { return []byte("short"), nil }}, "does not accept"},
	} {
		_, err := Sign(content, c.key)
		wantError(t, err, diag.KeyInvalid, c.text)
	}
}

// The points of order 8 are found by solving for them, and package ed25519 confirms that each key can be forged.
func TestKeysOfSmallOrder(t *testing.T) {
	n := big.NewInt
	p := new(big.Int).Sub(new(big.Int).Lsh(n(1), 255), n(19))
	ys := []*big.Int{n(0), n(1), new(big.Int).Sub(p, n(1)), p, new(big.Int).Add(p, n(1))}
	d := new(big.Int).Mul(n(-121665), new(big.Int).ModInverse(n(121666), p))
	d.Mod(d, p)
	root := new(big.Int).ModSqrt(new(big.Int).Add(d, n(1)), p)
	for _, r := range []*big.Int{root, new(big.Int).Neg(root)} {
		square := new(big.Int).Mul(new(big.Int).Sub(r, n(1)), new(big.Int).ModInverse(d, p))
		if y := new(big.Int).ModSqrt(square.Mod(square, p), p); y != nil {
			ys = append(ys, y, new(big.Int).Sub(p, y))
		}
	}
	if len(ys) != 7 {
		t.Fatalf("found %d values of y", len(ys))
	}
	for _, y := range ys {
		for _, sign := range []byte{0, 0x80} {
			key := y.FillBytes(make([]byte, 32))
			key[0] |= sign
			slices.Reverse(key)
			forged, neutral := false, [64]byte{1}
			for text := 0; text < 256 && !forged; text++ {
				forged = ed25519.Verify(key, []byte{byte(text)}, neutral[:])
			}
			if !forged || !hasSmallOrder(key) {
				t.Errorf("%x: forged %t, refused %t", key, forged, hasSmallOrder(key))
			}
		}
	}
	for seed := range byte(100) {
		if hasSmallOrder(publicKeyOf(seed)) {
			t.Errorf("key %d is refused", seed)
		}
	}
}

func FuzzOpen(f *testing.F) {
	for _, file := range [][]byte{content, signedBy(f, content, 1), signedBy(f, content, 2), signedBy(f, content, 1, 2, 3)} {
		f.Add(file)
		f.Add(bodyOf(file))
	}
	trust := trustIn(f, 1)
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, file := range [][]byte{input, ir.Frame(envelope, input)} {
			if inner, seals, err := ir.Unwrap(file); err == nil && !bytes.Equal(ir.Wrap(inner, seals), file) {
				t.Fatal("the file has a second spelling")
			}
			if p, err := trust.Open(file); err == nil && !bytes.Equal(p.Content, content) {
				t.Fatalf("%x passed, and was never signed", p.Content)
			} else if err != nil && !strings.HasPrefix(string(diag.CodeOf(err)), "package.") {
				t.Fatalf("got %v", err)
			}
		}
	})
}
