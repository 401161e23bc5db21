// RSA's public operation against math/big, for moduli of each length and with limbs that carry as far as they can.

//go:debug rsa1024min=0
package main

import (
	"bytes"
	"crypto/rsa"
	"fmt"
	"math/big"
	"math/rand/v2"
)

// signs reports whether package rsa agrees that the signature, raised to the exponent, is the padded message.
func signs(n, d *big.Int, e int, message []byte) error {
	size := (n.BitLen() + 7) / 8
	padded := append(append([]byte{0, 1}, bytes.Repeat([]byte{0xff}, size-len(message)-3)...), 0)
	signature := new(big.Int).Exp(new(big.Int).SetBytes(append(padded, message...)), d, n)
	return rsa.VerifyPKCS1v15(&rsa.PublicKey{N: n, E: e}, 0, message, signature.FillBytes(make([]byte, size)))
}

func main() {
	const e = 65537
	source, one := rand.New(rand.NewPCG(1, 2)), big.NewInt(1)
	// Each 2^bits - offset is prime, so its totient is known.
	for _, prime := range [][2]int64{{127, 1}, {192, 237}, {255, 19}, {256, 189}, {320, 197}, {384, 317}, {448, 203}, {512, 569}, {521, 1}, {607, 1}, {1024, 105}} {
		p := new(big.Int).Sub(new(big.Int).Lsh(one, uint(prime[0])), big.NewInt(prime[1]))
		totient := new(big.Int).Sub(p, one)
		q := big.NewInt(source.Int64() | 1)
		for !q.ProbablyPrime(0) {
			q.Add(q, big.NewInt(2))
		}
		message := []byte{byte(source.Uint32()), 0xff}
		alone := signs(p, new(big.Int).ModInverse(big.NewInt(e), totient), e, message)
		totient.Mul(totient, new(big.Int).Sub(q, one))
		mixed := signs(q.Mul(q, p), new(big.Int).ModInverse(big.NewInt(e), totient), e, message)
		if alone != nil || mixed != nil {
			panic(fmt.Sprint(prime, alone, mixed))
		}
		fmt.Println(prime)
	}
}
