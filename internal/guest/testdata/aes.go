// The modes of AES, around each length at which the library splits a message for the host.
package main

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
)

var source = rand.NewChaCha8([32]byte{1})

func random(n int) []byte {
	b := make([]byte, n)
	source.Read(b)
	return b
}

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func digest(b []byte) string { return fmt.Sprintf("%.6x", sha256.Sum256(b)) }

func try(f func()) {
	defer func() { fmt.Println(recover()) }()
	f()
}

func gcm(aead cipher.AEAD, n, extra int) {
	nonce, text, data := random(aead.NonceSize()), random(n), random(extra)
	sealed := aead.Seal([]byte("head"), nonce, text, data)[4:]
	buf := append(make([]byte, 0, n+32), text...)
	same := bytes.Equal(aead.Seal(buf[:0], nonce, buf, data), sealed)
	opened, err := aead.Open(buf[:0], nonce, buf[:len(sealed)], data)
	fmt.Print(n, " ", extra, " ", digest(sealed), " ", same, " ", bytes.Equal(opened, text), " ", err)
	sealed[int(source.Uint64()>>1)%len(sealed)] ^= 4
	opened, err = aead.Open(buf[:0], nonce, sealed, data)
	fmt.Println("", opened, err, digest(buf[:n]))
}

func streams(block cipher.Block, iv []byte, n int) {
	text := random(n)
	ctr, out := cipher.NewCTR(block, iv), make([]byte, n+1)
	for at, step := 0, 0; at < n; step = 7*step + 3 {
		end := min(at+step*step, n)
		ctr.XORKeyStream(out[at:], text[at:end])
		at = end
	}
	cipher.NewCTR(block, iv).XORKeyStream(text, text)
	fmt.Print(n, " ", digest(out), " ", digest(text))
	text = text[:n&^15]
	for _, mode := range []cipher.BlockMode{cipher.NewCBCEncrypter(block, iv), cipher.NewCBCDecrypter(block, iv)} {
		mode.CryptBlocks(out, text)
		mode.CryptBlocks(text, text)
		fmt.Print(" ", digest(out), " ", digest(text))
	}
	fmt.Println()
}

func main() {
	const piece = 64 << 10
	lengths := []int{0, 1, 13, 16, 17, 127, 128, 1000, piece - 17, piece - 16, piece - 15, piece, piece + 1, 2*piece + 40}
	for i, n := range lengths {
		block := must(aes.NewCipher(random(16 + i%3*8)))
		for _, aead := range []cipher.AEAD{
			must(cipher.NewGCM(block)), must(cipher.NewGCMWithTagSize(block, 12+i%4)),
			must(cipher.NewGCMWithNonceSize(block, 1+n)),
		} {
			gcm(aead, n, 0)
			gcm(aead, n, lengths[(5*i+3)%len(lengths)])
		}
		streams(block, random(16), n)
		streams(block, append(bytes.Repeat([]byte{0xff}, 15), 0xfd), n)
		streams(block, append(random(8), bytes.Repeat([]byte{0xff}, 8)...), n)
	}

	// With this key and nonce, the last 32 bits of the counter wrap within the message.
	block := must(aes.NewCipher(make([]byte, 16)))
	nonce := must(hex.DecodeString("759fc08232d1a3cb3db1754d8cb8304b"))
	for _, n := range []int{100, 2 * piece} {
		fmt.Println(digest(must(cipher.NewGCMWithNonceSize(block, len(nonce))).Seal(nil, nonce, make([]byte, n), nil)))
	}

	aead, b := must(cipher.NewGCM(block)), make([]byte, 100)
	fmt.Println(digest(aead.Seal(b[:0], b[:12], b[:40], nil)))
	fmt.Println(aead.Open(nil, b[:12], b[:15], nil))
	try(func() { aead.Seal(b[:1], b[:12], b[:40], nil) })
	try(func() { aead.Seal(b[:0], b[:12], b[:40], b[50:]) })
	try(func() { aead.Seal(nil, b[:11], nil, nil) })
	try(func() { aead.Open(b[:1], b[:12], b[:40], nil) })
	try(func() { cipher.NewCTR(block, b[:16]).XORKeyStream(b[:3], b[:4]) })
	try(func() { cipher.NewCTR(block, b[:16]).XORKeyStream(b[1:], b[:4]) })
	try(func() { cipher.NewCBCEncrypter(block, b[:16]).CryptBlocks(b[1:], b[:32]) })
	try(func() { cipher.NewCBCDecrypter(block, b[:16]).CryptBlocks(b, b[:33]) })
}
