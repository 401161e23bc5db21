package signature

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"regexp"
	"strings"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/rules"
)

const publicLabel, privateLabel = "PUBLIC KEY", "PRIVATE KEY"

// EncodeKeys returns the PEM files of a key: PKCS #8 for the private half, and PKIX for the public one.
func EncodeKeys(key ed25519.PrivateKey) (private, public []byte) {
	// Each fails only for other types.
	private, _ = x509.MarshalPKCS8PrivateKey(key)
	public, _ = x509.MarshalPKIXPublicKey(key.Public())
	return pem.EncodeToMemory(&pem.Block{Type: privateLabel, Bytes: private}), pem.EncodeToMemory(&pem.Block{Type: publicLabel, Bytes: public})
}

// ParsePublicKeys returns the keys of a PEM file, which must have at least one, and no other block.
// The file's name, which may be empty, is for errors.
func ParsePublicKeys(name string, data []byte) (keys []ed25519.PublicKey, _ error) {
	blocks, err := blocksOf(name, data, publicLabel)
	if err != nil {
		return nil, err
	}
	for _, b := range blocks {
		key, err := parseKey[ed25519.PublicKey](b, x509.ParsePKIXPublicKey)
		if err != nil {
			return nil, err
		}
		if flaw := flawOf(key); flaw != "" {
			return nil, keyError(b.place, "this key %s", flaw).Fix(remedyKeygen)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// ParsePrivateKey returns the one key of a PEM file. The file's name, which may be empty, is for errors.
func ParsePrivateKey(name string, data []byte) (ed25519.PrivateKey, error) {
	blocks, err := blocksOf(name, data, privateLabel)
	if err != nil {
		return nil, err
	}
	if len(blocks) > 1 {
		return nil, keyError(blocks[1].place, "this is a second private key").Fix("keep each in a file of its own")
	}
	return parseKey[ed25519.PrivateKey](blocks[0], x509.ParsePKCS8PrivateKey)
}

func parseKey[K ed25519.PublicKey | ed25519.PrivateKey](b block, parse func([]byte) (any, error)) (K, error) {
	parsed, err := parse(b.der)
	if err != nil {
		return nil, keyError(b.place, "this key is damaged, or is not an Ed25519 one").Fix("copy it again, or " + remedyKeygen)
	}
	key, ok := parsed.(K)
	if !ok {
		return nil, keyError(b.place, "this is %s, not an Ed25519 one", kindOf(parsed)).Fix(remedyKeygen)
	}
	return key, nil
}

// keyError must be given none of a file's text, which may be secret.
func keyError(place, format string, args ...any) *diag.Error {
	return diag.Errorf(diag.KeyInvalid, format, args...).At(place)
}

// A block is one key of a PEM file.
type block struct {
	der   []byte
	place string
}

// sshKey matches a line of OpenSSH's public keys, or the start of its form for export.
var sshKey = regexp.MustCompile(`^(ssh|ecdsa|sk)-\S+ AAAA|^---- BEGIN SSH2`)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// blocksOf returns a file's blocks, which must be one or more with some label. Text around them is a comment.
// It goes by lines because pem.Decode passes over a damaged block, which would drop a key in silence.
func blocksOf(name string, data []byte, label string) (blocks []block, _ error) {
	var open strings.Builder // the block that has begun
	var place string
	damaged := func() error {
		return keyError(place, "this PEM block is damaged").Fix("copy it again, with its BEGIN and END each on a line of its own")
	}
	for i, line := range strings.Split(lineEnds.Replace(rules.DecodeText(string(data))), "\n") {
		// Files that were joined may each have had a byte order mark.
		line = strings.Trim(line, " \t\ufeff")
		if open.Len() == 0 {
			if place = fmt.Sprintf("%s:%d", name, i+1); name == "" {
				place = fmt.Sprint("line ", i+1)
			}
		}
		begins, ends := strings.Contains(line, "-----BEGIN "), strings.Contains(line, "-----END ")
		switch {
		case strings.HasPrefix(line, "#"):
		case sshKey.MatchString(line):
			return nil, keyError(place, "this is an OpenSSH key, not a PEM one").Fix(remedyKeygen)
		case begins && (open.Len() > 0 || ends):
			return nil, damaged()
		case ends:
			b, _ := pem.Decode([]byte(open.String() + line))
			if b == nil {
				return nil, damaged()
			}
			if b.Type != label {
				return nil, wrongLabel(b.Type, label).At(place)
			}
			blocks = append(blocks, block{b.Bytes, place})
			open.Reset()
		case begins || open.Len() > 0:
			open.WriteString(line + "\n")
		}
	}
	switch {
	case open.Len() > 0:
		return nil, damaged()
	case len(blocks) == 0:
		return nil, keyError(name, "there is no %s in PEM form", strings.ToLower(label)).
			Fix("give a file with the line -----BEGIN %s-----, as cordon keygen writes", label)
	}
	return blocks, nil
}

// wrongLabel explains a block that has another label than the one that is wanted.
func wrongLabel(got, want string) *diag.Error {
	switch algorithm, _, _ := strings.Cut(got, " "); {
	case algorithm == "RSA", algorithm == "DSA", algorithm == "EC":
		return keyError("", "this key is for %s, not Ed25519", strings.Replace(algorithm, "EC", "ECDSA", 1)).Fix(remedyKeygen)
	case algorithm == "OPENSSH":
		return keyError("", "this is an OpenSSH private key, whose form Cordon does not read").Fix(remedyKeygen)
	case want == publicLabel && strings.HasSuffix(got, privateLabel):
		return keyError("", "this is a private key, where a public one is needed").Fix("keep it secret, and give its .pub file, which openssl pkey -pubout can write again")
	case got == publicLabel:
		return keyError("", "this is a public key, which cannot sign").Fix("give its .key file")
	case got == "ENCRYPTED "+privateLabel:
		return keyError("", "this key is encrypted").Fix("decrypt it with openssl pkey -in FILE, whose output cordon sign can read from a pipe")
	case got == "CERTIFICATE":
		return keyError("", "this is a certificate, not a key").Fix("give the key itself; openssl x509 -pubkey -noout prints a certificate's public one")
	}
	return keyError("", "this PEM block is not a %s", strings.ToLower(want)).Fix(remedyKeygen)
}
