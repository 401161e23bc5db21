// RSA's private operation, and moduli too long for the host's routines.

//go:debug rsa1024min=0
package main

import (
	"crypto/rsa"
	"crypto/sha256"
	"fmt"
	"math/big"
	"math/rand/v2"
)

var one = big.NewInt(1)

func power(bits uint, less int64) *big.Int {
	return new(big.Int).Sub(new(big.Int).Lsh(one, bits), big.NewInt(less))
}

func sign(n *big.Int, primes ...*big.Int) {
	totient := big.NewInt(1)
	for _, p := range primes {
		totient.Mul(totient, new(big.Int).Sub(p, one))
	}
	key := &rsa.PrivateKey{PublicKey: rsa.PublicKey{N: n, E: 65537}, D: new(big.Int).ModInverse(big.NewInt(65537), totient), Primes: primes}
	signature, err := rsa.SignPKCS1v15(nil, key, 0, []byte("message"))
	fmt.Printf("%x %v %v\n", sha256.Sum256(signature), err, rsa.VerifyPKCS1v15(&key.PublicKey, 0, []byte("message"), signature))
}

func main() {
	primes := []*big.Int{power(192, 237), power(255, 19), power(256, 189), power(521, 1), power(607, 1), power(1024, 105), power(1279, 1)}
	for i, p := range primes[1:] {
		n := new(big.Int).Mul(p, primes[i])
		sign(n, p, primes[i])
		sign(n, primes[i], p)
		sign(new(big.Int).Add(n, big.NewInt(2)), p, primes[i])
		sign(n.Mul(n, power(127, 1)), p, primes[i], power(127, 1))
	}

	source := rand.NewChaCha8([32]byte{3})
	for _, bits := range []uint{16384, 16385} {
		key := &rsa.PublicKey{N: power(bits, 12345), E: 17}
		sealed, err := rsa.EncryptOAEP(sha256.New(), source, key, []byte("message"), nil)
		fmt.Printf("%x %v\n", sha256.Sum256(sealed), err)
	}
}
