package servertest

import (
	"bytes"
	"crypto/ed25519"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/test/servertest/guild"
	"github.com/cordon/cordon/internal/test/servertest/town"
)

func key(n byte) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{n}, ed25519.SeedSize))
}

func signed(t testing.TB, pkg []byte, n byte) []byte {
	pkg, err := cordon.Sign(pkg, key(n))
	check(t, err)
	return pkg
}

func TestRotatingAKeyKeepsAFollowedPluginsState(t *testing.T) {
	r := &rig{t: t, ctx: t.Context()}
	second := key(2).Public().(ed25519.PublicKey)
	host, err := cordon.NewHost(cordon.WithBindings(town.HostBindings(r)...), cordon.WithTrustedKeys(key(1).Public().(ed25519.PublicKey), second))
	check(t, err)
	defer host.Close()
	r.Server, err = cordon.NewServer(host, policy, cordon.WithTopics(guild.Topics()...), cordon.WithObserver(cordon.Observer{
		Notice: func(n cordon.Notice) { r.record(string(n.Kind) + ":" + string(cordon.CodeOf(n.Err))) },
	}))
	check(t, err)
	for _, pkg := range [][]byte{signed(t, mod(), 1), signed(t, signed(t, mod(), 1), 2), signed(t, mod(), 2), signed(t, mod(), 3), mod()} {
		same(t, r.Follow(r.ctx, script{{Name: "a", Package: pkg}}), errEnded.Error())
		_, err = guild.PublishPaid(r.ctx, r.Server, guild.Paid{})
		check(t, err)
	}
	r.logged("installed: rearranged: rearranged: rejected:package.signature rejected:package.signature")
	m, _ := r.Plugin("a").Manifest()
	same(t, []any{r.say("a", "Heard"), len(m.Signers), m.Signers[0].Fingerprint == cordon.KeyFingerprint(second)}, "[5 1 true]")
	check(t, r.Shutdown(r.ctx))
}
