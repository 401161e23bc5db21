package fleet

import (
	"bytes"
	"context"
	"crypto/rand"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/cordon/cordon/fleet/embedded"
	"github.com/cordon/cordon/fleet/internal/fleettest"
)

// While a stream changes its leader, a server may drop a message in silence, or say that nobody takes it.
func TestUploadOutlastsAnElection(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]*nats.Msg{"silence": nil, "no responders": {Header: nats.Header{"Status": {"503"}}}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			nc, err := Connect(fleettest.Start(t, embedded.Config{}).URL())
			fleettest.Check(t, err)
			defer nc.Close()
			ctx, cancel := context.WithTimeout(t.Context(), fleettest.Patience)
			defer cancel()
			f, err := New(nc)
			fleettest.Check(t, err)
			fleettest.Check(t, f.Create(ctx, Layout{}))

			// The stream takes no chunks until one has gone astray.
			stream, err := f.open(ctx, f.retry, packagesPart)
			fleettest.Check(t, err)
			deaf := stream.info.Config
			deaf.Subjects = []string{f.subject(packagesPart, "M.>")}
			_, err = f.js.UpdateStream(ctx, deaf)
			fleettest.Check(t, err)
			chunks, err := nc.SubscribeSync(f.subject(packagesPart, "C.>"))
			fleettest.Check(t, err)
			fleettest.Check(t, chunks.AutoUnsubscribe(1))
			var election sync.WaitGroup
			defer election.Wait()
			election.Go(func() {
				m, err := chunks.NextMsgWithContext(ctx)
				if err == nil {
					_, err = f.js.UpdateStream(ctx, stream.info.Config)
				}
				if err == nil && answer != nil {
					err = nc.PublishMsg(&nats.Msg{Subject: m.Reply, Header: answer.Header})
				}
				if err != nil {
					t.Error(err)
				}
			})

			pkg := make([]byte, 300<<10)
			rand.Read(pkg)
			v := &version{Hash: hashOf(pkg), Size: len(pkg), Upload: rand.Text()}
			fleettest.Check(t, f.upload(ctx, v, pkg))
			_, err = f.download(ctx, v)
			fleettest.Check(t, err)

			// NATS's own tools can read it too.
			store, err := f.objects(ctx, f.retry)
			fleettest.Check(t, err)
			if got, err := store.GetBytes(ctx, v.object()); err != nil || !bytes.Equal(got, pkg) {
				t.Errorf("the object store gives %d bytes, and %v", len(got), err)
			}
		})
	}
}
