// Package embedded runs NATS with JetStream inside this process, for trying a fleet out and for tests.
//
// [Start] starts one server or a cluster on loopback, and [Cluster.URL] is what clients connect to.
// Each write is on disk before it is acknowledged.
// Unless [Config.Configure] adds authentication, every program on the machine may connect.
// No other package of the fleet's library imports this one, so a host that joins a real cluster does not link the server.
package embedded

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
)

// A Config says what [Start] starts.
type Config struct {
	// Dir holds the data, with a directory for each node. It is required.
	// Starting as many nodes on it again finds the data as it was. One cluster has it at a time.
	Dir string
	// Nodes is the number of servers. The default is one, which is not clustered.
	Nodes int
	// Port is the first node's port for clients. By default it is a free one, as those of the other nodes are.
	Port int
	// Configure, if set, may change a node's options each time that it starts, such as to require a password or TLS.
	Configure func(*server.Options)
}

// A Cluster is one or more NATS servers. Its nodes are numbered from 0. It is safe for concurrent use.
type Cluster struct {
	config Config
	secret string // of the routes, so that no other cluster on the machine can join this one
	nodes  []*node
	lock   *flock.Flock // of the directory, since NATS would let two servers write to the same files

	mu     sync.Mutex // guards each node's server and ports
	closed bool
}

// Start starts the servers, and returns once JetStream can place a stream on all of them.
// The context bounds only that wait.
func Start(ctx context.Context, config Config) (*Cluster, error) {
	if config.Dir == "" {
		return nil, errors.New("embedded: there is no directory for the data; set Config.Dir")
	}
	if config.Nodes < 0 {
		return nil, fmt.Errorf("embedded: cannot start %d nodes; set Config.Nodes to 1 or more", config.Nodes)
	}
	c := &Cluster{config: config, secret: rand.Text(), lock: flock.New(filepath.Join(config.Dir, "lock"))}
	if err := c.start(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context) error {
	if err := os.MkdirAll(c.config.Dir, 0o700); err != nil {
		return fmt.Errorf("embedded: %w; choose another directory", err)
	}
	if locked, err := c.lock.TryLock(); err != nil {
		return fmt.Errorf("embedded: locking %s: %w; choose another directory", c.config.Dir, err)
	} else if !locked {
		return fmt.Errorf("embedded: another server is using %s; stop it, or choose another directory", c.config.Dir)
	}
	for i := range max(c.config.Nodes, 1) {
		n := &node{name: fmt.Sprintf("node-%d", i)}
		c.nodes = append(c.nodes, n)
		if i == 0 {
			n.client.number = c.config.Port
		}
		if err := errors.Join(n.client.hold(), n.route.hold()); err != nil {
			return fmt.Errorf("embedded: %w; choose another port", err)
		}
	}
	for _, n := range c.nodes {
		if err := n.start(ctx, c.options(n)); err != nil {
			return err
		}
	}
	return c.await(ctx)
}

func (c *Cluster) options(n *node) *server.Options {
	o := &server.Options{
		ServerName: n.name,
		Host:       loopback,
		Port:       n.client.number,
		JetStream:  true,
		StoreDir:   filepath.Join(c.config.Dir, n.name),
		NoSigs:     true,
		SyncAlways: true,
	}
	if len(c.nodes) > 1 {
		o.Cluster = server.ClusterOpts{Name: "embedded", Host: loopback, Port: n.route.number, Username: "route", Password: c.secret}
		for _, peer := range c.nodes {
			if peer != n {
				o.Routes = append(o.Routes, &url.URL{Scheme: "nats-route", User: url.UserPassword("route", c.secret), Host: peer.route.address()})
			}
		}
	}
	if c.config.Configure != nil {
		c.config.Configure(o)
	}
	return o
}

// URL returns the addresses of all nodes, separated by commas, as nats.Connect takes them.
func (c *Cluster) URL() string {
	urls := make([]string, len(c.nodes))
	for i := range urls {
		urls[i] = c.NodeURL(i)
	}
	return strings.Join(urls, ",")
}

// NodeURL returns the address of node i, which it keeps when it starts again.
func (c *Cluster) NodeURL(i int) string { return "nats://" + c.nodes[i].client.address() }

// Len returns the number of nodes, running or not.
func (c *Cluster) Len() int { return len(c.nodes) }

// Name returns the server name of node i.
func (c *Cluster) Name(i int) string { return c.nodes[i].name }

// Index returns the number of the node with a server name, such as JetStream gives for a stream's leader, or -1.
func (c *Cluster) Index(name string) int {
	return slices.IndexFunc(c.nodes, func(n *node) bool { return n.name == name })
}

// Stop stops node i, if it runs, and keeps its data and its ports.
func (c *Cluster) Stop(i int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if n := c.nodes[i]; n.server != nil {
		n.stop()
		// If a port was taken meanwhile, Restart says so.
		_, _ = n.client.hold(), n.route.hold()
	}
}

// Restart starts node i again, if it is stopped. If most nodes then run, it waits until JetStream can use them all.
func (c *Cluster) Restart(ctx context.Context, i int) error {
	if err := c.restart(ctx, c.nodes[i]); err != nil {
		return err
	}
	return c.await(ctx)
}

func (c *Cluster) restart(ctx context.Context, n *node) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.closed:
		return errors.New("embedded: the cluster is closed; start another")
	case n.server != nil:
		return nil
	}
	return n.start(ctx, c.options(n))
}

// Close stops all nodes for good. The data stays.
func (c *Cluster) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	for _, n := range c.nodes {
		n.stop()
		n.client.close()
		n.route.close()
	}
	_ = c.lock.Close() // the lock goes with the process at the latest
}

func (c *Cluster) await(ctx context.Context) error {
	for !c.settled() {
		select {
		case <-ctx.Done():
			return fmt.Errorf("embedded: the nodes have not agreed on a leader: %w; allow more time", context.Cause(ctx))
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

// settled reports whether a leader knows every running node, or there is none to wait for.
func (c *Cluster) settled() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	var running []*server.Server
	for _, n := range c.nodes {
		if n.server != nil {
			running = append(running, n.server)
		}
	}
	if len(c.nodes) == 1 || len(running) <= len(c.nodes)/2 {
		return true
	}
	var peers []string
	for _, s := range running {
		peers = append(peers, s.JetStreamClusterPeers()...) // only the leader has any
	}
	return !slices.ContainsFunc(running, func(s *server.Server) bool {
		return !s.JetStreamIsCurrent() || !slices.Contains(peers, s.Name())
	})
}
