// Package signature signs packages, and says who signed one.
//
// [Trust.Open] is the way in for every file: it checks each signature, and hands out the unsigned
// package only if the trusted keys admit it. It decodes no IR. Files are untrusted, and keys are
// the host's. Package ir has the layout of a signed file, and docs/ir.md describes the format.
package signature

import (
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/verify"
)

// domain begins what is signed, so that nothing that a key signs for another purpose can pass for a package.
const domain = "Cordon package signature 1\x00"

func message(digest [sha256.Size]byte) []byte { return append([]byte(domain), digest[:]...) }

// A Signer is a key whose signature of a package has been checked. The public one describes its fields.
type Signer struct {
	Fingerprint string `json:"fingerprint"`
	Trusted     bool   `json:"trusted"`
}

// A Package is a file whose signatures are all true.
type Package struct {
	// Content is the unsigned package. It is a part of the file, and its IR is unchecked.
	Content []byte
	Digest  [sha256.Size]byte // of the content
	Signers []Signer          // in the file's order

	signatures []ir.Seal // parallel to Signers
}

// Trust is a set of keys, of which one must have signed a package. The zero value asks for no signature.
type Trust struct {
	keys map[[ed25519.PublicKeySize]byte]bool
}

// NewTrust returns the trust in some keys. It refuses an empty list, which would switch checking off.
func NewTrust(keys []ed25519.PublicKey) (Trust, *diag.Error) {
	if len(keys) == 0 {
		return Trust{}, diag.Errorf(diag.KeyInvalid, "the list of trusted keys is empty, so no package could pass").Fix("give at least one public key")
	}
	t := Trust{map[[ed25519.PublicKeySize]byte]bool{}}
	for i, key := range keys {
		if flaw := flawOf(key); flaw != "" {
			return Trust{}, diag.Errorf(diag.KeyInvalid, "trusted key %d %s", i+1, flaw).Fix("read it from its .pub file with ParsePublicKeys")
		}
		t.keys[[ed25519.PublicKeySize]byte(key)] = true
	}
	return t, nil
}

// HasKeys reports whether t asks for a signature.
func (t Trust) HasKeys() bool { return t.keys != nil }

// Open checks a file's signatures, and refuses it if one is false or if t asks for one that it lacks.
// In the second case alone it returns the package too, to say who did sign. An error is a diag.List.
func (t Trust) Open(file []byte) (Package, error) {
	content, signatures, err := ir.Unwrap(file)
	if err != nil {
		return Package{}, formatError(err)
	}
	p := Package{Content: content, Digest: sha256.Sum256(content), signatures: signatures}
	for _, s := range signatures {
		if flawOf(s.Key[:]) != "" || !ed25519.Verify(s.Key[:], message(p.Digest), s.Value[:]) {
			// The key is not named: anyone can write any key here.
			return Package{}, diag.List{diag.Errorf(diag.PackageSignature, "the package has a false signature: it was changed after it was signed, or the signature is forged").
				Fix("get it from its signer again, or build and sign it again")}
		}
		p.Signers = append(p.Signers, Signer{Fingerprint(s.Key[:]), t.keys[s.Key]})
	}
	if !t.HasKeys() || slices.ContainsFunc(p.Signers, func(s Signer) bool { return s.Trusted }) {
		return p, nil
	}
	return p, p.refusal()
}

// refusal says why a package that no trusted key signed is refused.
func (p Package) refusal() error {
	if len(p.Signers) == 0 {
		// What is no package at all needs another remedy than a signature.
		if _, err := ir.Unframe(p.Content); err != nil {
			return formatError(err)
		}
		return diag.List{diag.Errorf(diag.PackageSignature, "the package is not signed").Fix("have it signed with a trusted key, by cordon sign")}
	}
	var others []string
	for _, s := range p.Signers {
		others = append(others, s.Fingerprint)
	}
	return diag.List{diag.Errorf(diag.PackageSignature, "no trusted key signed the package, only %s", strings.Join(others, ", ")).
		Fix("have it signed with a trusted key, or trust its signer's")}
}

func formatError(err error) error {
	if format, ok := errors.AsType[*ir.FormatError](err); ok {
		return diag.List{verify.FormatError(format)}
	}
	return err
}
