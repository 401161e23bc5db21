package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"fmt"

	"golang.org/x/crypto/argon2"
	"golang.org/x/crypto/bcrypt"
	"golang.org/x/crypto/chacha20poly1305"
	"golang.org/x/crypto/nacl/box"
	"golang.org/x/crypto/scrypt"
	"golang.org/x/crypto/sha3"
	"golang.org/x/crypto/ssh"
)

func main() {
	key := argon2.IDKey([]byte("password"), []byte("somesalt"), 1, 1024, 2, 32)
	derived, err := scrypt.Key(key, []byte("salt"), 256, 8, 1, 16)
	keccak := sha3.NewLegacyKeccak256()
	fmt.Printf("%x %x %v %x\n", key, derived, err, keccak.Sum(nil))
	hash, _ := bcrypt.GenerateFromPassword([]byte("password"), bcrypt.MinCost)
	fmt.Println(bcrypt.CompareHashAndPassword(hash, []byte("password")), bcrypt.CompareHashAndPassword(hash, []byte("other")))
	aead, _ := chacha20poly1305.NewX(key)
	fmt.Printf("%x\n", aead.Seal(nil, make([]byte, aead.NonceSize()), []byte("message"), nil))
	public, private, _ := box.GenerateKey(rand.Reader)
	sealed, _ := box.SealAnonymous(nil, []byte("boxed"), public, rand.Reader)
	opened, ok := box.OpenAnonymous(nil, sealed, public, private)
	fmt.Println(string(opened), ok)
	sshKey, _ := ssh.NewPublicKey(ed25519.NewKeyFromSeed(key).Public())
	parsed, _, _, _, err := ssh.ParseAuthorizedKey(ssh.MarshalAuthorizedKey(sshKey))
	fmt.Println(ssh.FingerprintSHA256(parsed), err)
}
