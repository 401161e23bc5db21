package fleet_test

import (
	"bytes"
	"context"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/fleet"
	"github.com/cordon/cordon/fleet/internal/fleettest"
	"github.com/cordon/cordon/fleet/internal/fleettest/contract"
	"github.com/cordon/cordon/fleet/jetstore"
)

func TestTheManualsPermissionsSuffice(t *testing.T) {
	t.Parallel()
	s := fleettest.StartSecure(t)
	tls := []nats.Option{nats.RootCAs(s.Cert), nats.ClientCert(s.Cert, s.Key)}
	strict := append(tls, nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { t.Error(err) }))
	r := &rig{t: t, ctx: t.Context()}
	r.Fleet, _ = connect(t, s.OperatorURL, strict...)
	check(t, r.Create(r.ctx, fleet.Layout{}))
	f, nc := connect(t, s.HostURL, strict...)
	a := start(t, f, "a", newHost(t, cordon.WithTrustedKeys(fleettest.PublicKey)), fleet.WithEventRetries(2, time.Millisecond)).ready()

	check(t, r.push("v1", `{"poison": "poison"}`, quick))
	check(t, fleet.Publish(r.ctx, f, contract.Note{Text: "all"}))
	check(t, fleet.Enqueue(r.ctx, f, contract.Note{Text: "poison"}))
	r.drained()
	r.set("", "{}")
	check(t, r.RetryEvent(r.ctx, r.dead()[0].ID))
	eventually(t, "both are heard", func() bool { return len(a.heard("p")) == 2 })
	check(t, r.Remove(r.ctx, "p"))
	check(t, a.Shutdown(r.ctx))
	if hosts := r.status().Hosts; len(hosts) > 0 {
		t.Errorf("it still lists %v", hosts)
	}
	if r.usage().Calls == 0 {
		t.Error("its usage was not recorded")
	}

	// The second opening of the store has nothing cached, and so must fetch the value.
	value := bytes.Repeat([]byte("x"), 200<<10)
	var stored []byte
	for range 2 {
		db, err := jetstore.Open(r.ctx, nc)
		check(t, err)
		check(t, db.Update(r.ctx, "p", func(s store.Snapshot) (map[string][]byte, error) {
			for _, got := range s.Scan("") {
				stored = bytes.Clone(got)
			}
			return map[string][]byte{"key": value}, nil
		}))
		check(t, db.Close())
	}
	if !bytes.Equal(stored, value) {
		t.Errorf("the store has %d bytes", len(stored))
	}

	// A host cannot change what the fleet wants.
	for _, subject := range []string{"$KV.cordon_default_plugins.cA", "$O.cordon_default_packages.M.cA==", "$JS.API.STREAM.DELETE.KV_cordon_default_plugins"} {
		ctx, deny := context.WithCancelCause(r.ctx)
		_, nc := connect(t, s.HostURL, append(tls, nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { deny(err) }))...)
		js, _ := jetstream.New(nc, jetstream.WithDefaultTimeout(fleettest.Patience))
		_, _ = js.Publish(ctx, subject, nil)
		wantError(t, context.Cause(ctx), nats.ErrPermissionViolation, subject)
	}
	for says, url := range map[string]string{
		"Authorization Violation": strings.Replace(s.HostURL, "secret", "secreted", 1),
		"malformed":               strings.Replace(s.HostURL, "secret", "secret%zz", 1),
		"no URL":                  " , ",
	} {
		_, err := fleet.Connect(url, tls...)
		if wantError(t, err, nil, says); strings.Contains(err.Error(), "secret") {
			t.Errorf("the error shows the password: %v", err)
		}
	}
	_, err := fleet.Connect(s.HostURL, tls[1])
	wantError(t, err, nil, "unknown authority")
}
