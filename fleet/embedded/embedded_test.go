package embedded_test

import (
	"context"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cordon/cordon/fleet/embedded"
)

func TestWritesAreSynced(t *testing.T) {
	var synced bool
	c, err := embedded.Start(t.Context(), embedded.Config{Dir: t.TempDir(), Configure: func(o *server.Options) { synced = o.SyncAlways }})
	if err != nil {
		t.Fatal(err)
	}
	if c.Close(); !synced {
		t.Error("a power cut could lose what was acknowledged")
	}
}

func TestOneClusterHasADirectory(t *testing.T) {
	config := embedded.Config{Dir: filepath.Join(t.TempDir(), "new")}
	for range 2 {
		c, err := embedded.Start(t.Context(), config)
		if err != nil {
			t.Fatal(err)
		}
		for range 2 {
			if second, err := embedded.Start(t.Context(), config); err == nil {
				second.Close()
				t.Error("two clusters share a directory")
			} else if !strings.Contains(err.Error(), "another server is using") {
				t.Error(err)
			}
		}
		c.Close()
	}
}

func TestDataOutlivesANode(t *testing.T) {
	for _, nodes := range []int{1, 3} {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		c, err := embedded.Start(ctx, embedded.Config{Dir: t.TempDir(), Nodes: nodes})
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		nc, err := nats.Connect(c.URL(), nats.ReconnectWait(50*time.Millisecond), nats.MaxReconnects(-1))
		if err != nil {
			t.Fatal(err)
		}
		defer nc.Close()
		js, _ := jetstream.New(nc)
		stream, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: "s", Replicas: nodes})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := js.Publish(ctx, "s", []byte("kept")); err != nil {
			t.Fatal(err)
		}
		i := c.Index(nc.ConnectedServerName())
		c.Stop(i)
		if other, err := nats.Connect(c.NodeURL(i)); err == nil {
			other.Close()
			t.Fatal("a stopped node answers")
		}
		if err := c.Restart(ctx, i); err != nil {
			t.Fatal(err)
		}
		for {
			try, cancel := context.WithTimeout(ctx, time.Second)
			m, err := stream.GetMsg(try, 1)
			cancel()
			if err == nil && string(m.Data) == "kept" {
				break
			}
			if ctx.Err() != nil {
				t.Fatalf("with %d nodes: %v, %v", nodes, m, err)
			}
			time.Sleep(50 * time.Millisecond)
		}
	}
}

func TestPortInUse(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	_, err = embedded.Start(t.Context(), embedded.Config{Dir: t.TempDir(), Port: l.Addr().(*net.TCPAddr).Port})
	if err == nil || !strings.Contains(err.Error(), "choose another port") {
		t.Fatalf("got %v", err)
	}
}
