// NIST's curves, with the scalars and points that the host's routines refuse or treat apart.
package main

import (
	"bytes"
	"crypto"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/sha256"
	"fmt"
	"math/big"
	"math/rand/v2"
)

var source = rand.NewChaCha8([32]byte{2})

func random(n int) []byte {
	b := make([]byte, n)
	source.Read(b)
	return b
}

func try(f func()) {
	defer func() { fmt.Println(recover()) }()
	f()
}

func scalars(c elliptic.Curve) [][]byte {
	size := (c.Params().BitSize + 7) / 8
	list := [][]byte{nil, {1}, bytes.Repeat([]byte{0xff}, size), random(size + 9)}
	for d := range int64(3) {
		list = append(list, big.NewInt(d).FillBytes(make([]byte, size)), new(big.Int).Add(c.Params().N, big.NewInt(d-1)).Bytes())
	}
	for range 3 {
		list = append(list, append([]byte{0}, random(size-1)...))
	}
	return list
}

func points(c elliptic.Curve) {
	px, py := c.ScalarBaseMult(random(20))
	for _, k := range scalars(c) {
		x, y := c.ScalarBaseMult(k)
		fmt.Println(x, y)
		fmt.Println(c.ScalarMult(x, y, random(24)))
		fmt.Println(c.ScalarMult(px, py, k))
		fmt.Println(c.Add(x, y, c.Params().Gx, c.Params().Gy))
	}
	// Some curves have a point whose x is 0.
	compressed := make([]byte, 1+(c.Params().BitSize+7)/8)
	compressed[0] = 2
	if x, y := elliptic.UnmarshalCompressed(c, compressed); x != nil {
		fmt.Println(c.ScalarMult(x, y, []byte{1}))
	}
	try(func() { c.ScalarMult(px, px, []byte{2}) })
}

func signatures(c elliptic.Curve) {
	for _, k := range scalars(c) {
		key, err := ecdsa.ParseRawPrivateKey(c, k)
		if err != nil {
			fmt.Println(err)
			continue
		}
		for _, hash := range [][]byte{random(sha256.Size), make([]byte, sha256.Size)} {
			signature, err := key.Sign(nil, hash, crypto.SHA256)
			fmt.Printf("%x %v %v %v\n", signature, err, ecdsa.VerifyASN1(&key.PublicKey, hash, signature), ecdsa.VerifyASN1(&key.PublicKey, random(32), signature))
		}
		one := big.NewInt(1)
		fmt.Println(ecdsa.Verify(&key.PublicKey, []byte{1}, one, one)) // for one key, the sum is at infinity
	}
}

func secrets(c ecdh.Curve, scalars [][]byte) {
	var peer *ecdh.PublicKey
	for _, k := range scalars {
		key, err := c.NewPrivateKey(k)
		if err != nil {
			fmt.Println(err)
			continue
		}
		if peer != nil {
			secret, err := key.ECDH(peer)
			fmt.Printf("%x %v\n", secret, err)
		}
		peer = key.PublicKey()
	}
	bad := peer.Bytes()
	bad[9]++
	fmt.Println(c.NewPublicKey(bad))
}

func main() {
	for _, c := range []elliptic.Curve{elliptic.P224(), elliptic.P256(), elliptic.P384(), elliptic.P521()} {
		points(c)
		signatures(c)
	}
	secrets(ecdh.P256(), scalars(elliptic.P256()))
	secrets(ecdh.P384(), scalars(elliptic.P384()))
}
