package signature

import (
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"fmt"
	"math/big"
	"slices"
)

const remedyKeygen = "make an Ed25519 pair with cordon keygen"

// Fingerprint returns the SHA-256 of a key's PKIX form, in hexadecimal.
func Fingerprint(key ed25519.PublicKey) string {
	der, _ := x509.MarshalPKIXPublicKey(key) // it fails only for other types
	sum := sha256.Sum256(der)
	return hex.EncodeToString(sum[:])
}

// flawOf says what makes a public key unfit, as the end of a sentence, or returns "".
func flawOf(key ed25519.PublicKey) string {
	switch {
	case len(key) != ed25519.PublicKeySize:
		return fmt.Sprintf("has %d bytes, and an Ed25519 public key has %d", len(key), ed25519.PublicKeySize)
	case hasSmallOrder(key):
		return "is one for which anyone can sign"
	}
	return ""
}

// hasSmallOrder reports whether a key is one of the eight points whose signatures need no secret.
// Package ed25519 accepts them, and 32 zero bytes are one.
//
// A key is its point's y, and the sign of x. Orders 1, 2 and 4 have y = 1, -1 and 0. A point of order 8
// doubles to y = 0, so x² = -y², which makes the curve's equation 121665y⁴ - 243332y² + 121666 = 0.
func hasSmallOrder(key ed25519.PublicKey) bool {
	bigEndian := slices.Clone(key)
	slices.Reverse(bigEndian)
	bigEndian[0] &= 0x7f
	prime := new(big.Int).Lsh(big.NewInt(1), 255)
	prime.Sub(prime, big.NewInt(19))
	square := new(big.Int).Exp(new(big.Int).SetBytes(bigEndian), big.NewInt(2), prime)
	quartic := new(big.Int)
	for _, coefficient := range []int64{121665, -243332, 121666} {
		quartic.Mul(quartic, square).Add(quartic, big.NewInt(coefficient))
	}
	return square.BitLen() <= 1 || quartic.Mod(quartic, prime).Sign() == 0
}

// kindOf names the algorithm of a key that is not Ed25519.
func kindOf(key any) string {
	switch key.(type) {
	case *rsa.PublicKey, *rsa.PrivateKey:
		return "an RSA key"
	case *ecdsa.PublicKey, *ecdsa.PrivateKey:
		return "an ECDSA key"
	case *ecdh.PublicKey, *ecdh.PrivateKey:
		return "an X25519 key"
	}
	return "another kind of key"
}
