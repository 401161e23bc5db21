package signature

import (
	"bytes"
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"slices"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
)

// Sign returns a new file that has a key's signature beside those that the file had.
// If that key has signed already, the bytes are the same.
func Sign(file []byte, key crypto.Signer) ([]byte, error) {
	public, err := publicOf(key)
	if err != nil {
		return nil, err
	}
	p, err := openWhole(file)
	if err != nil {
		return nil, err
	}
	at, signed := slices.BinarySearchFunc(p.signatures, public, func(s ir.Seal, key ed25519.PublicKey) int { return bytes.Compare(s.Key[:], key) })
	if signed {
		return bytes.Clone(file), nil
	}
	if len(p.signatures) == ir.MaxSignatures {
		return nil, diag.Errorf(diag.PackageSize, "the package has %d signatures, which is the limit", ir.MaxSignatures).Fix("remove one with cordon sign --remove")
	}
	value, err := key.Sign(rand.Reader, message(p.Digest), crypto.Hash(0))
	if err != nil {
		return nil, diag.WithCause(diag.Errorf(diag.KeyInvalid, "the key could not sign: %v", err), err)
	}
	if !ed25519.Verify(public, message(p.Digest), value) {
		return nil, diag.Errorf(diag.KeyInvalid, "the key made a signature that its public key does not accept").Fix("use a signer of plain Ed25519, with no hash or context")
	}
	added := ir.Seal{Key: [ed25519.PublicKeySize]byte(public), Value: [ed25519.SignatureSize]byte(value)}
	file = ir.Wrap(p.Content, slices.Insert(p.signatures, at, added))
	if len(file) > ir.MaxPackageSize {
		return nil, diag.Errorf(diag.PackageSize, "signed, the package would have %d bytes, and the limit is %d", len(file), ir.MaxPackageSize).Fix("make the plugin smaller")
	}
	return file, nil
}

// Remove returns a file without the signature of the key that has a fingerprint, and reports whether it had one.
// Without its last signature, a file is the package as it was built.
func Remove(file []byte, fingerprint string) (_ []byte, found bool, err error) {
	p, err := openWhole(file)
	if err != nil {
		return nil, false, err
	}
	i := slices.IndexFunc(p.Signers, func(s Signer) bool { return s.Fingerprint == fingerprint })
	if i < 0 {
		return file, false, nil
	}
	return ir.Wrap(p.Content, slices.Delete(p.signatures, i, i+1)), true, nil
}

// openWhole opens a file, whoever signed it, if its content has the frame of a package.
func openWhole(file []byte) (Package, error) {
	p, err := Trust{}.Open(file)
	if err == nil {
		_, err = ir.Unframe(p.Content)
	}
	return p, formatError(err)
}

func publicOf(key crypto.Signer) (ed25519.PublicKey, error) {
	// The methods of such a key panic.
	if private, ok := key.(ed25519.PrivateKey); key == nil || ok && len(private) != ed25519.PrivateKeySize {
		return nil, diag.Errorf(diag.KeyInvalid, "the signing key is missing, or has the wrong size").Fix("read it from its .key file with ParsePrivateKey")
	}
	public, ok := key.Public().(ed25519.PublicKey)
	if !ok {
		return nil, diag.Errorf(diag.KeyInvalid, "the signing key is %s, not an Ed25519 one", kindOf(key.Public())).Fix(remedyKeygen)
	}
	if flaw := flawOf(public); flaw != "" {
		return nil, diag.Errorf(diag.KeyInvalid, "the signer's public key %s", flaw).Fix(remedyKeygen)
	}
	return public, nil
}
