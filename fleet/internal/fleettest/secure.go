package fleettest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/cordon/cordon/fleet/embedded"
)

// A Secure is a server that requires TLS with a client's certificate, and one of the users in docs/fleet.md.
type Secure struct {
	// HostURL and OperatorURL have the users' passwords.
	HostURL, OperatorURL string
	// Cert is the file of the one certificate, which serves as authority, server and client. Key is that of its key.
	Cert, Key string
}

// StartSecure starts such a server for the length of a test.
func StartSecure(t testing.TB) Secure {
	t.Helper()
	dir := t.TempDir()
	write := func(name string, data []byte) string {
		Check(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
		return filepath.Join(dir, name)
	}
	public, private, err := ed25519.GenerateKey(nil)
	Check(t, err)
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	Check(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	Check(t, err)
	s := Secure{
		Cert: write("cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})),
		Key:  write("key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	}
	config, err := server.GenTLSConfig(&server.TLSConfigOpts{CertFile: s.Cert, KeyFile: s.Key, CaFile: s.Cert, Verify: true, MinVersion: tls.VersionTLS13})
	Check(t, err)

	_, file, _, _ := runtime.Caller(0)
	manual, err := os.ReadFile(filepath.Join(filepath.Dir(file), "../../../docs/fleet.md"))
	Check(t, err)
	users := regexp.MustCompile(`(?ms)^authorization \{.*?^\}`).Find(manual)
	users = []byte(strings.NewReplacer("$HOST_PASSWORD", "host-secret", "$OPERATOR_PASSWORD", "operator-secret").Replace(string(users)))
	parsed, err := server.ProcessConfigFile(write("nats.conf", users))
	Check(t, err)
	if len(parsed.Users) != 2 {
		t.Fatalf("the manual has %d users", len(parsed.Users))
	}
	url := Start(t, embedded.Config{Configure: func(o *server.Options) {
		o.Users, o.TLSConfig, o.TLSVerify, o.TLSTimeout, o.AuthTimeout = parsed.Users, config, true, 30, 30
	}}).URL()
	s.HostURL = strings.Replace(url, "nats://", "tls://host:host-secret@", 1)
	s.OperatorURL = strings.Replace(url, "nats://", "tls://operator:operator-secret@", 1)
	return s
}
