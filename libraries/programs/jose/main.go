package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"fmt"

	jose "github.com/go-jose/go-jose/v4"
)

func main() {
	key, _ := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	text, _ := jose.JSONWebKey{Key: &key.PublicKey, KeyID: "k1"}.MarshalJSON()
	var public jose.JSONWebKey
	fmt.Println(public.UnmarshalJSON(text), public.Valid())
	signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES384, Key: key}, nil)
	signed, _ := signer.Sign([]byte("signed"))
	parsed, _ := jose.ParseSigned(signed.FullSerialize(), []jose.SignatureAlgorithm{jose.ES384})
	payload, err := parsed.Verify(public)
	fmt.Println(string(payload), err)
	encrypter, _ := jose.NewEncrypter(jose.A128GCM, jose.Recipient{Algorithm: jose.ECDH_ES_A128KW, Key: public}, nil)
	sealed, _ := encrypter.Encrypt([]byte("sealed"))
	payload, err = sealed.Decrypt(key)
	fmt.Println(string(payload), err)
}
