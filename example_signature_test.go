package cordon_test

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"log"

	"github.com/cordon/cordon"
)

func ExampleWithTrustedKeys() {
	// Real keys come from the files of cordon keygen, through ParsePublicKeys and ParsePrivateKey.
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		log.Fatal(err)
	}
	host, err := cordon.NewHost(cordon.WithTrustedKeys(public))
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()

	pkg := built("greeter")
	_, err = host.Inspect(context.Background(), pkg)
	fmt.Println(err)

	// The build service signs what it has built.
	if pkg, err = cordon.Sign(pkg, private); err != nil {
		log.Fatal(err)
	}
	manifest, err := host.Inspect(context.Background(), pkg)
	if err != nil {
		log.Fatal(err)
	}
	for _, signer := range manifest.Signers {
		fmt.Println("ours:", signer.Fingerprint == cordon.KeyFingerprint(public), "trusted:", signer.Trusted)
	}
	// Output:
	// package.signature: the package is not signed; have it signed with a trusted key, by cordon sign
	// ours: true trusted: true
}
