package compattest

import (
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"testing"

	"github.com/cordon/cordon"
)

// The stored file is release 1's keeper.cordon. Its keys, signatures and fingerprints
// came from openssl, and were put together as docs/ir.md says, with no code of Cordon's.
func TestSignatureFormat1(t *testing.T) {
	stored := must(os.ReadFile("testdata/signed1/keeper.cordon"))(t)
	for _, name := range []string{"author", "builder"} {
		keys := must(cordon.ParsePublicKeys(must(os.ReadFile("testdata/signed1/" + name + ".pub"))(t)))(t)
		host, _ := newHost(t, cordon.WithTrustedKeys(keys...))
		m := must(host.Inspect(t.Context(), stored))(t)
		equal(t, m.ContentHash, fmt.Sprintf("%x", sha256.Sum256(v1(t, "keeper.cordon"))))
		equal(t, m.Signers, []cordon.Signer{
			{Fingerprint: "3f1a06dc42df40783365c255b941c75456055177216bec42f5aae50c241d7c2c", Trusted: name == "builder"},
			{Fingerprint: "5d21952e0893604924b8082e18b0a08fb02447ab61301b765efc90be86d3e86b", Trusted: name == "author"},
		})
	}
}

func TestRelease1CanBeSigned(t *testing.T) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	pkg := must(cordon.Sign(v1(t, "standard.cordon"), private))(t)
	bindings := cordon.WithBindings(standardBindings(t, slog.New(slog.DiscardHandler))...)
	equal(t, call(t, pkg, "Use", bindings, cordon.WithTrustedKeys(public)), call(t, v1(t, "standard.cordon"), "Use", bindings))
}
