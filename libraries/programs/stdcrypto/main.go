package main

import (
	"bytes"
	"crypto"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/mlkem"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"math/big"
	"time"
)

func certificate(name string, key crypto.PublicKey, parent *x509.Certificate, signer crypto.Signer) *x509.Certificate {
	cert := &x509.Certificate{SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, NotAfter: time.Unix(2e9, 0), IsCA: parent == nil, BasicConstraintsValid: true}
	if parent == nil {
		parent = cert
	}
	der, err := x509.CreateCertificate(rand.Reader, cert, parent, key, signer)
	if err == nil {
		cert, err = x509.ParseCertificate(der)
	}
	fmt.Println(cert.Subject, cert.Issuer, cert.SignatureAlgorithm, err)
	return cert
}

func main() {
	fmt.Printf("%x %x\n", sha3.Sum256([]byte("abc")), sha3.SumSHAKE128(make([]byte, 500), 8))
	for _, curve := range []ecdh.Curve{ecdh.X25519(), ecdh.P256()} {
		a, _ := curve.NewPrivateKey(bytes.Repeat([]byte{1}, 32))
		b, _ := curve.NewPrivateKey(bytes.Repeat([]byte{2}, 32))
		fmt.Println(a.ECDH(b.PublicKey()))
	}
	kem, _ := mlkem.GenerateKey768()
	shared, capsule := kem.EncapsulationKey().Encapsulate()
	opened, err := kem.Decapsulate(capsule)
	fmt.Println(bytes.Equal(shared, opened), err)

	rsaKey, _ := rsa.GenerateKey(rand.Reader, 1024)
	sealed, _ := rsa.EncryptOAEP(sha256.New(), rand.Reader, &rsaKey.PublicKey, []byte("sealed"), nil)
	fmt.Println(rsa.DecryptOAEP(sha256.New(), nil, rsaKey, sealed, nil))
	ecKey, _ := ecdsa.GenerateKey(elliptic.P521(), rand.Reader)
	root := certificate("root.invalid", rsaKey.Public(), nil, rsaKey)
	leaf := certificate("leaf.invalid", ecKey.Public(), root, rsaKey)
	roots := x509.NewCertPool()
	roots.AddCert(root)
	for _, options := range []x509.VerifyOptions{{Roots: roots}, {Roots: roots, DNSName: "other.invalid"}, {}} {
		options.CurrentTime = time.Unix(1e9, 0)
		chains, err := leaf.Verify(options)
		fmt.Println(len(chains), err)
	}
}
