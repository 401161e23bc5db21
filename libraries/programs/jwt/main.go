package main

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

func main() {
	rsaKey, err := rsa.GenerateKey(rand.Reader, 1024)
	if err != nil {
		panic(err)
	}
	der, _ := x509.MarshalPKIXPublicKey(&rsaKey.PublicKey)
	rsaPublic, err := jwt.ParseRSAPublicKeyFromPEM(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))
	fmt.Println(err)
	ecKey, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	edKey := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	for _, c := range []struct {
		method       jwt.SigningMethod
		signs, check any
	}{
		{jwt.SigningMethodHS256, []byte("secret"), []byte("secret")},
		{jwt.SigningMethodRS256, rsaKey, rsaPublic},
		{jwt.SigningMethodPS256, rsaKey, rsaPublic},
		{jwt.SigningMethodES256, ecKey, &ecKey.PublicKey},
		{jwt.SigningMethodEdDSA, edKey, edKey.Public()},
	} {
		key := func(*jwt.Token) (any, error) { return c.check, nil }
		expiry := time.Now().Add(time.Hour)
		text, err := jwt.NewWithClaims(c.method, jwt.RegisteredClaims{Subject: "ada", ExpiresAt: jwt.NewNumericDate(expiry)}).SignedString(c.signs)
		token, err2 := jwt.Parse(text, key, jwt.WithSubject("ada"))
		_, late := jwt.Parse(text, key, jwt.WithTimeFunc(func() time.Time { return expiry.Add(time.Minute) }))
		_, forged := jwt.Parse(text[:len(text)-8]+"AAAAAAAA", key)
		fmt.Println(token.Header, token.Valid, err, err2, late, errors.Is(forged, jwt.ErrTokenSignatureInvalid))
	}
	fmt.Println(jwt.NewWithClaims(jwt.SigningMethodHS512, jwt.MapClaims{"n": 1}).SignedString([]byte("k")))
}
