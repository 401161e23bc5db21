package signature

import (
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"reflect"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/diag"
)

func filesOf(seed byte) (private, public string) {
	a, b := EncodeKeys(keyOf(seed))
	return string(a), string(b)
}

func everyLine(prefix, text string) string {
	return prefix + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+prefix) + "\n"
}

// savings are the ways in which a file reaches a host.
var savings = map[string]func(string) string{
	"as written":      func(s string) string { return s },
	"Notepad":         func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
	"PowerShell":      func(s string) string { return "\xff\xfe" + strings.Join(strings.Split(s, ""), "\x00") + "\x00" },
	"joined marks":    func(s string) string { return strings.ReplaceAll(s, "-----BEGIN", "\ufeff-----BEGIN") },
	"old Mac":         func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
	"no last newline": strings.TrimSpace,
	"indented":        func(s string) string { return everyLine("\t  ", s) },
	"double spaced":   func(s string) string { return strings.ReplaceAll(s, "\n", " \n\n") },
	"comments": func(s string) string {
		return strings.ReplaceAll(s, "-----BEGIN", "# Ada's\nOwner: Ada\n-----BEGIN") + "the end"
	},
	"a retired key": func(s string) string { _, old := filesOf(9); return everyLine("# ", old) + s },
}

func TestKeysAsPeopleSaveThem(t *testing.T) {
	private, first := filesOf(1)
	_, second := filesOf(2)
	for name, save := range savings {
		keys, err := ParsePublicKeys("", []byte(save(first+second)))
		if err != nil || !reflect.DeepEqual(keys, []ed25519.PublicKey{publicKeyOf(1), publicKeyOf(2)}) {
			t.Errorf("%s: got %x, %v", name, keys, err)
		}
		if key, err := ParsePrivateKey("", []byte(save(private))); err != nil || !key.Equal(keyOf(1)) {
			t.Errorf("%s: got %x, %v", name, key, err)
		}
	}
}

func TestWrongKeys(t *testing.T) {
	block := func(label string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der}))
	}
	pkix := func(key any) string { der, _ := x509.MarshalPKIXPublicKey(key); return block(publicLabel, der) }
	pkcs8 := func(key any) string { der, _ := x509.MarshalPKCS8PrivateKey(key); return block(privateLabel, der) }
	rsaKey, _ := rsa.GenerateKey(rand.Reader, 1024)
	ecKey, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	xKey, _ := ecdh.X25519().GenerateKey(rand.Reader)
	private, public := filesOf(1)
	lines := strings.SplitAfter(public, "\n")

	// A good key beside a wrong one does not hide it.
	for file, text := range map[string]string{
		private:                                       "private key, where a public one",
		block("ENCRYPTED PRIVATE KEY", nil):           "private key, where a public one",
		pkix(&rsaKey.PublicKey):                       "an RSA key",
		pkix(&ecKey.PublicKey):                        "an ECDSA key",
		pkix(xKey.PublicKey()):                        "an X25519 key",
		pkix(make(ed25519.PublicKey, 32)):             "anyone can sign",
		block("RSA PUBLIC KEY", nil):                  "for RSA",
		block("CERTIFICATE", nil):                     "a certificate",
		block("PGP PUBLIC KEY BLOCK", nil):            "not a public key",
		block(publicLabel, []byte("short")):           "key is damaged",
		"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5 ada\n":      "OpenSSH",
		lines[0] + lines[1]:                           "block is damaged",
		lines[2]:                                      "block is damaged",
		lines[0] + "!" + lines[1] + lines[2]:          "block is damaged",
		"// " + public:                                "block is damaged",
		strings.ReplaceAll(public, "\n", `\n`) + "\n": "block is damaged",
		strings.TrimSpace(public) + public:            "block is damaged",
	} {
		for _, after := range []string{"", public} {
			keys, err := ParsePublicKeys("k.pub", []byte(public+file+after))
			wantError(t, err, diag.KeyInvalid, text)
			wantError(t, err, diag.KeyInvalid, "k.pub:4: ")
			if keys != nil {
				t.Errorf("%s: got keys too", text)
			}
		}
	}
	for _, file := range []string{"", everyLine("#", public), string(content)} {
		_, err := ParsePublicKeys("", []byte(file))
		wantError(t, err, diag.KeyInvalid, "no public key")
	}
	for file, text := range map[string]string{
		"":                                  "no private key",
		public:                              "cannot sign",
		private + private:                   "second private key",
		pkcs8(rsaKey):                       "an RSA key",
		pkcs8(ecKey):                        "an ECDSA key",
		block("EC PRIVATE KEY", nil):        "for ECDSA",
		block("OPENSSH PRIVATE KEY", nil):   "OpenSSH",
		block("ENCRYPTED PRIVATE KEY", nil): "encrypted",
	} {
		_, err := ParsePrivateKey("", []byte(file))
		wantError(t, err, diag.KeyInvalid, text)
	}
}

func FuzzKeys(f *testing.F) {
	private, public := filesOf(1)
	for _, save := range savings {
		f.Add([]byte(save(private)))
		f.Add([]byte(save(public + public)))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		keys, publicErr := ParsePublicKeys("", file)
		if _, unfit := NewTrust(keys); (publicErr == nil) != (unfit == nil) {
			t.Fatalf("parsing gave %v, and trusting %v", publicErr, unfit)
		}
		_, privateErr := ParsePrivateKey("", file)
		if publicErr == nil && privateErr == nil {
			t.Fatal("the file is both public and private")
		}
		for _, err := range []error{publicErr, privateErr} {
			if err != nil && diag.CodeOf(err) != diag.KeyInvalid {
				t.Fatalf("got %v", err)
			}
		}
	})
}
