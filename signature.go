package cordon

import (
	"crypto"
	"crypto/ed25519"
	"slices"

	"github.com/cordon/cordon/internal/sandbox"
	"github.com/cordon/cordon/internal/signature"
)

// A Signer is a key whose signature of a package has been checked.
type Signer struct {
	// Fingerprint is the key's [KeyFingerprint].
	Fingerprint string
	// Trusted reports whether it is one of the trusted keys. Anyone can make a key and add
	// its signature, so a signer that is not trusted vouches for nothing.
	Trusted bool
}

// WithTrustedKeys has a host take only packages that one of the keys has signed. It refuses any
// other with [ErrPackageSignature] before decoding it, whatever its caches hold, in [Host.Load]
// and [Host.Inspect], and so on a [Server]. A trusted package is still verified and confined.
//
// The option adds to earlier ones. If together they give no key, [NewHost] fails with
// [ErrKeyInvalid]. A host without the option takes signed and unsigned packages alike.
func WithTrustedKeys(keys ...ed25519.PublicKey) HostOption {
	keys = convertAll(keys, slices.Clone)
	return HostOption{func(c *sandbox.Config) { c.NeedsSignature, c.TrustedKeys = true, append(c.TrustedKeys, keys...) }}
}

// NeedsSignature reports whether the host was made with [WithTrustedKeys].
func (h *Host) NeedsSignature() bool { return h.inner.NeedsSignature() }

// CheckSignatures returns a package's signers if one of them is trusted, and otherwise the error
// that a host with those keys would. It does not decode or verify the code. No keys at all is [ErrKeyInvalid].
func CheckSignatures(pkg []byte, trusted ...ed25519.PublicKey) ([]Signer, error) {
	trust, invalid := signature.NewTrust(trusted)
	if invalid != nil {
		return nil, publish(invalid)
	}
	p, err := trust.Open(pkg)
	if err != nil {
		return nil, publish(err)
	}
	return publishSigners(p.Signers), nil
}

// Sign returns a copy of a package with a key's signature beside any that it has, up to 16.
// Signing again with one key adds nothing. The key is an [ed25519.PrivateKey], or any signer of
// plain Ed25519, such as one that asks a key service.
//
// Sign does not look at the code. It vouches for all of it, the library's included, so
// sign only what you built.
func Sign(pkg []byte, key crypto.Signer) ([]byte, error) {
	signed, err := signature.Sign(pkg, key)
	return signed, publish(err)
}

// ParsePublicKeys reads one or more Ed25519 keys in PKIX PEM form, as cordon keygen and
// openssl write them. Text around them is ignored, as is a line that begins with #.
// Any other block, a damaged one or no key at all is [ErrKeyInvalid].
func ParsePublicKeys(pem []byte) ([]ed25519.PublicKey, error) {
	keys, err := signature.ParsePublicKeys("", pem)
	return keys, publish(err)
}

// ParsePrivateKey is like [ParsePublicKeys], for one key in unencrypted PKCS #8 PEM form.
func ParsePrivateKey(pem []byte) (ed25519.PrivateKey, error) {
	key, err := signature.ParsePrivateKey("", pem)
	return key, publish(err)
}

// KeyFingerprint returns the name of a key, which never changes: the SHA-256 of its PKIX form, in hexadecimal.
func KeyFingerprint(key ed25519.PublicKey) string { return signature.Fingerprint(key) }

func publishSigners(signers []signature.Signer) []Signer {
	return convertAll(signers, func(s signature.Signer) Signer { return Signer(s) })
}
