//go:build unix

package jetstore

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

const nodeVariable = "JETSTORE_TEST_NODE"

// TestMain makes the process a server if it is given a file of settings. That lasts until its input closes.
func TestMain(m *testing.M) {
	path := os.Getenv(nodeVariable)
	if path == "" {
		os.Exit(m.Run())
	}
	must(server.NewServer(must(server.ProcessConfigFile(path)))).Start()
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// A process is a server that can be killed or frozen, and so hands nothing over.
type process struct {
	settings, url string
	cmd           *exec.Cmd
}

func (p *process) start(t *testing.T) {
	p.cmd = exec.Command(os.Args[0])
	p.cmd.Env, p.cmd.Stderr = append(os.Environ(), nodeVariable+"="+p.settings), os.Stderr
	must(p.cmd.StdinPipe())
	check(t, p.cmd.Start())
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

func startProcesses(t *testing.T) (nodes []*process) {
	var listeners []net.Listener
	var addresses []string
	for range 6 {
		l := must(net.Listen("tcp", "127.0.0.1:0"))
		listeners, addresses = append(listeners, l), append(addresses, l.Addr().String())
	}
	for _, l := range listeners {
		l.Close()
	}
	for i := range 3 {
		dir := t.TempDir()
		p := &process{settings: filepath.Join(dir, "nats.conf"), url: "nats://" + addresses[i]}
		check(t, os.WriteFile(p.settings, fmt.Appendf(nil, `
			server_name: "%d", listen: %q
			jetstream {store_dir: %q, sync_interval: always}
			cluster {name: test, listen: %q, routes: ["nats://%s"]}`,
			i, addresses[i], dir, addresses[3+i], strings.Join(addresses[3:], `", "nats://`)), 0o600))
		p.start(t)
		t.Cleanup(p.kill)
		nodes = append(nodes, p)
	}
	return nodes
}

// A leader that was frozen wakes up taking itself for the leader still, with old data, and with its own host's requests waiting.
func TestLeadersThatCrashOrFreeze(t *testing.T) {
	if os.Getenv("CORDON_LONG") == "" {
		t.Skip("it waits for several elections; set CORDON_LONG=1")
	}
	nodes := startProcesses(t)
	var y tally
	var hosts []*DB
	var works []func()
	for i, p := range nodes {
		var db *DB
		nc := connect(t, p.url, nats.IgnoreDiscoveredServers(), nats.RetryOnFailedConnect(true))
		eventually(t, func() (err error) {
			db, err = Open(t.Context(), nc, WithCacheBytes(i*100<<10))
			return err
		})
		t.Cleanup(func() { db.Close() })
		hosts = append(hosts, db)
		for _, call := range []func() error{
			func() error { return y.raise(t.Context(), t, db) },
			func() error { return y.read(t.Context(), t, db) },
		} {
			works = append(works, func() {
				if err := call(); err != nil && !errors.Is(err, ErrUnavailable) {
					t.Error(err)
				}
			})
		}
	}
	stop := repeat(t, works...)
	progress := func(hosts []*DB) {
		for _, db := range hosts {
			eventually(t, func() error { return y.raise(t.Context(), t, db) })
		}
		was := y.acknowledged.Load()
		eventually(t, func() error {
			if y.acknowledged.Load() < was+200 {
				return errors.New("writes have stopped")
			}
			return nil
		})
	}
	for round := range 6 {
		progress(hosts)
		var leader int
		eventually(t, func() (err error) {
			leader, err = strconv.Atoi(streamOf(t, hosts[0]).CachedInfo().Cluster.Leader)
			return err
		})
		p, others, start := nodes[leader], slices.Delete(slices.Clone(hosts), leader, leader+1), time.Now()
		if round%2 == 0 {
			p.kill()
			progress(others)
			p.start(t)
		} else {
			check(t, p.cmd.Process.Signal(syscall.SIGSTOP))
			progress(others)
			check(t, p.cmd.Process.Signal(syscall.SIGCONT))
		}
		t.Logf("round %d: the others had gone on after %v", round, time.Since(start))
	}
	for _, p := range nodes {
		p.kill()
	}
	for _, p := range nodes {
		p.start(t)
	}
	progress(hosts)
	stop()
	check(t, y.read(t.Context(), t, hosts[0]))
	t.Logf("%d writes were begun, %d acknowledged and %d made", y.begun.Load(), y.acknowledged.Load(), y.greatest.Load())
}
