// Package crypto holds the workloads for which native Go has assembly.
// It is a plugin as it stands. A workload panics if its own work goes wrong.
package crypto

import (
	"bytes"
	"crypto"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/binary"
	"math/big"
)

// RSAVerify checks n signatures of PKCS #1 v1.5 with a key of 2,048 bits.
func RSAVerify(n int) int {
	key := &rsa.PublicKey{N: new(big.Int).SetBytes(rsaModulus), E: 65537}
	return verify(n, func(digest []byte) bool {
		return rsa.VerifyPKCS1v15(key, crypto.SHA256, digest, rsaSignature) == nil
	})
}

// ECDSAVerify checks n signatures on P-256.
func ECDSAVerify(n int) int {
	key, err := ecdsa.ParseUncompressedPublicKey(elliptic.P256(), ecdsaPoint)
	if err != nil {
		panic(err)
	}
	return verify(n, func(digest []byte) bool { return ecdsa.VerifyASN1(key, digest, ecdsaSignature) })
}

// verify offers n messages, of which every eighth is not the signed one, and counts those accepted.
func verify(n int, valid func(digest []byte) bool) int {
	accepted := 0
	for i := range n {
		message := signed
		if i%8 == 7 {
			message += "0"
		}
		digest := sha256.Sum256([]byte(message))
		ok := valid(digest[:])
		if ok != (message == signed) {
			panic("wrong verdict on " + message)
		}
		if ok {
			accepted++
		}
	}
	return accepted
}

// AESGCM seals and opens n messages of 16 KiB with AES-256, and sums the ends of their tags.
func AESGCM(n int) int {
	block, err := aes.NewCipher(aesKey)
	if err != nil {
		panic(err)
	}
	gcm, err := cipher.NewGCM(block)
	if err != nil {
		panic(err)
	}
	message, header := bytes.Repeat([]byte("sixteen letters "), 1024), []byte("record")
	nonce := make([]byte, gcm.NonceSize())
	var sealed, opened []byte
	sum := 0
	for i := range n {
		binary.BigEndian.PutUint64(nonce[4:], uint64(i))
		sealed = gcm.Seal(sealed[:0], nonce, message, header)
		if opened, err = gcm.Open(opened[:0], nonce, sealed, header); err != nil {
			panic(err)
		}
		sum += int(binary.BigEndian.Uint32(sealed[len(sealed)-4:]))
	}
	if n > 0 && !bytes.Equal(opened, message) {
		panic("the message changed")
	}
	return sum
}
