package jetstore

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings"
	"github.com/cordon/cordon/bindings/clock"
	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/fleet/embedded"
)

var worker = sync.OnceValue(func() []byte { return must(compiler.Build(context.Background(), "testdata/worker.go")) })

var policy = cordon.NewPolicy().WithWallTime(5*time.Minute).AllowAsync().
	Grant("store.*", cordon.HostStateRead|cordon.HostStateWrite).Grant("time.now", cordon.Time).
	Grant(cordon.ScheduleRun, cordon.Time, cordon.GrantParams(store.ScheduleGrant{MinInterval: bindings.Duration(time.Millisecond)}))

// A host is a server that runs the worker as "p".
type host struct {
	name   string
	nc     *nats.Conn
	proxy  *proxy
	data   *store.Store
	server *cordon.Server
}

// startHost starts one that connects to a node, and to the next if that stops.
func startHost(t *testing.T, c *embedded.Cluster, node int) *host {
	var urls []string
	for i := range c.Len() {
		urls = append(urls, c.NodeURL((node+i)%c.Len()))
	}
	h := &host{name: fmt.Sprint("host", node)}
	h.nc, h.proxy = connectByProxy(t, urls...)
	h.data = store.New(openOn(t, h.nc))
	runtime := must(cordon.NewHost(cordon.WithBindings(append(h.data.Bindings(), clock.Bindings()...)...)))
	h.server = must(cordon.NewServer(runtime, policy, cordon.WithScheduler(h.data)))
	t.Cleanup(func() {
		h.kill()
		check(t, errors.Join(h.server.Shutdown(context.Background()), h.data.Close(), runtime.Close()))
	})
	h.install(t, "p")
	return h
}

func (h *host) install(t *testing.T, name string, opts ...cordon.InstallOption) {
	opts = append(opts, cordon.WithPooledInstances(4), cordon.WithSettings(fmt.Appendf(nil, `{"host": %q}`, h.name)))
	check(t, h.server.Install(t.Context(), name, worker(), opts...))
}

// kill is a host's death as all others see it: nothing more of it arrives, not even what it has sent.
func (h *host) kill() {
	h.proxy.cut()
	h.nc.Close()
}

func (h *host) call(export string, args ...any) error {
	_, err := h.server.Plugin("p").Call(context.Background(), export, args...)
	return err
}

// counts returns the counters with a prefix, by the rest of their keys, and their sum.
func (h *host) counts(t *testing.T, prefix string) (all map[string]int, sum int) {
	eventually(t, func() error {
		entries, err := h.data.List(t.Context(), "p", prefix)
		all, sum = map[string]int{}, 0
		for _, e := range entries {
			n, _ := strconv.Atoi(string(e.Value))
			all[strings.TrimPrefix(e.Key, prefix)], sum = n, sum+n
		}
		return err
	})
	return all, sum
}

// await waits until the counters with a prefix sum to some number at least.
func (h *host) await(t *testing.T, prefix string, least int) (all map[string]int) {
	t.Helper()
	eventually(t, func() error {
		var sum int
		if all, sum = h.counts(t, prefix); sum < least {
			return fmt.Errorf("the counters of %s are %v, want a sum of %d", prefix, all, least)
		}
		return nil
	})
	return all
}

func TestTasksRunOnOneHost(t *testing.T) {
	t.Parallel()
	worker()
	c, start := servers(t, 3), time.Now()
	hosts := []*host{startHost(t, c, 0), startHost(t, c, 1), startHost(t, c, 2)}
	const alarms = 30
	for i := range alarms {
		check(t, hosts[i%3].call("Set", fmt.Sprint("a", i), time.Second))
	}
	hosts[0].await(t, "rang/", alarms)
	hosts[0].await(t, "tick/", 5)
	for i := range alarms {
		if all, sum := hosts[0].counts(t, fmt.Sprintf("rang/a%d/", i)); sum != 1 {
			t.Errorf("alarm %d rang on %v", i, all)
		}
	}
	// A slow machine can only make them fewer.
	if all, sum := hosts[0].counts(t, "tick/"); sum > int(time.Since(start)/time.Second) {
		t.Errorf("in %v, a schedule of every second ran on %v", time.Since(start), all)
	}
}

func TestTasksMoveFromADeadHost(t *testing.T) {
	t.Parallel()
	c := servers(t, 3)
	first := startHost(t, c, 0)
	check(t, first.call("Set", "long", 0))
	first.await(t, "rang/long/host0", 1)
	first.await(t, "tick/host0", 1)
	second := startHost(t, c, 1)
	first.kill()
	_, ticks := second.counts(t, "tick/host1")
	second.await(t, "tick/host1", ticks+2)
	second.await(t, "rang/long/host1", 1)
}

func TestHostsHearOfAnAlarmThatAnotherSets(t *testing.T) {
	t.Parallel()
	c := servers(t, 3)
	h, listener := startHost(t, c, 0), openOn(t, connect(t, c.NodeURL(1)))
	heard := make(chan string, 100)
	listener.Listen(func(space string) { heard <- space })
	h.await(t, "tick/", 2) // by when it has found no alarm, and sleeps

	// This one has no server, and so cannot ring it.
	setter := store.New(openOn(t, connect(t, c.NodeURL(2))))
	check(t, setter.Replace(t.Context(), "p", store.Data{Alarms: []store.Alarm{{Name: "a", Due: time.Now()}}}))
	_, ticks := h.counts(t, "tick/")
	h.await(t, "rang/a/", 1)
	// The host's own ticks are the measure, since they slow down with the machine. Its next look by itself is some 58 away.
	if _, now := h.counts(t, "tick/"); now-ticks > 30 {
		t.Errorf("it rang after %d ticks", now-ticks)
	}
	if space := <-heard; space != "p" {
		t.Errorf("another host heard of %q", space)
	}
}

// A load has plugins write on several hosts, and notes what was acknowledged.
type load struct {
	stop  func()
	begun atomic.Int64

	mu           sync.Mutex
	acknowledged map[string]bool // whether it set an alarm
	latest       string
	byHost       map[*host]int
}

func startLoad(t *testing.T, hosts []*host) *load {
	l := &load{acknowledged: map[string]bool{}, byHost: map[*host]int{}}
	var works []func()
	for _, h := range hosts {
		work := func() {
			l.write(t, h)
			time.Sleep(20 * time.Millisecond)
		}
		works = append(works, work, work)
	}
	l.stop = repeat(t, works...)
	return l
}

// write also reads the last key that any host has had acknowledged.
func (l *load) write(t *testing.T, h *host) {
	n := l.begun.Add(1)
	key, alarm := fmt.Sprint("k", n), n%5 == 0
	err := h.call("Write", key, int(n%4*500), alarm)
	l.mu.Lock()
	latest := l.latest
	if err == nil {
		l.acknowledged[key], l.latest = alarm, key
		l.byHost[h]++
	}
	l.mu.Unlock()
	var found bool
	if latest != "" && h.call("Read", latest, cordon.WithResults(&found)) == nil && !found {
		t.Errorf("%s does not find %s, which was acknowledged", h.name, latest)
	}
}

// progress waits until each of some hosts has made more writes.
func (l *load) progress(t *testing.T, hosts ...*host) {
	t.Helper()
	made := func(h *host) int {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.byHost[h]
	}
	for _, h := range hosts {
		was := made(h)
		eventually(t, func() error {
			if made(h) < was+15 {
				return fmt.Errorf("%s has made %d writes", h.name, made(h)-was)
			}
			return nil
		})
	}
}

// verify ends the load, and checks through a host that no write is lost or repeated, and that every alarm rings.
func (l *load) verify(t *testing.T, h *host) {
	l.stop()
	var data store.Data
	eventually(t, func() (err error) {
		if data, err = h.data.Export(t.Context(), "p"); err == nil && len(data.Alarms) > 0 {
			return fmt.Errorf("%d alarms have not rung", len(data.Alarms))
		}
		return err
	})
	written, rang, counted := map[string]bool{}, map[string]bool{}, 0
	for _, e := range data.Entries {
		switch path := strings.Split(e.Key, "/"); path[0] {
		case "write":
			written[path[1]] = true
		case "rang":
			rang[path[1]] = true
		case "writes":
			counted = must(strconv.Atoi(string(e.Value)))
		}
	}
	for key, alarm := range l.acknowledged {
		if !written[key] || rang[key] != alarm {
			t.Errorf("%s was acknowledged, with an alarm: %t; it is stored: %t, and rang: %t", key, alarm, written[key], rang[key])
		}
	}
	if counted != len(written) {
		t.Errorf("%d writes were made, of %d keys", counted, len(written))
	}
	t.Logf("%d writes were begun, %d acknowledged and %d made; %d alarms rang", l.begun.Load(), len(l.acknowledged), counted, len(rang))
}

func leaderOf(t *testing.T, c *embedded.Cluster, db *DB) (node int) {
	eventually(t, func() error {
		if node = c.Index(streamOf(t, db).CachedInfo().Cluster.Leader); node < 0 {
			return errors.New("the stream has no leader")
		}
		return nil
	})
	return node
}

func TestLosingANodeAndAHostLosesNothing(t *testing.T) {
	t.Parallel()
	c := servers(t, 3)
	hosts := []*host{startHost(t, c, 0), startHost(t, c, 1), startHost(t, c, 2)}
	l := startLoad(t, hosts)
	l.progress(t, hosts...)

	// One survivor loses its node too, and must connect to another.
	leader := leaderOf(t, c, openOn(t, connect(t, c.URL())))
	dead, survivors := hosts[(leader+1)%3], []*host{hosts[leader], hosts[(leader+2)%3]}
	dead.kill()
	c.Stop(leader)
	l.progress(t, survivors...)
	check(t, c.Restart(t.Context(), leader))
	l.progress(t, survivors...)
	l.verify(t, survivors[0])
	_, ticks := survivors[0].counts(t, "tick/")
	survivors[0].await(t, "tick/", ticks+2)
}

func TestAPartitionedHostFailsAndComesBack(t *testing.T) {
	t.Parallel()
	c := servers(t, 3)
	cut, other := startHost(t, c, 0), startHost(t, c, 1)
	l := startLoad(t, []*host{cut, other})
	l.progress(t, cut, other)
	cut.install(t, "brief", cordon.WithPolicy(policy.WithWallTime(5*time.Second)))
	cut.proxy.cut()
	l.progress(t, other)

	// A plugin gets an error of the store's, and not the end of its time.
	_, err := cut.server.Plugin("brief").Call(t.Context(), "Read", "k")
	if cordon.CodeOf(err) != cordon.ErrKernelError || !strings.Contains(err.Error(), "store failed") {
		t.Errorf("got %v", err)
	}
	_, ticks := other.counts(t, "tick/host1")
	other.await(t, "tick/host1", ticks+2)
	cut.proxy.mend()
	l.progress(t, cut, other)
	l.verify(t, cut)
}

func TestWithoutAQuorumNothingIsReadOrWritten(t *testing.T) {
	t.Parallel()
	c := servers(t, 3)
	leader := leaderOf(t, c, openOn(t, connect(t, c.URL())))
	db, h := openOn(t, connect(t, c.NodeURL(leader), nats.IgnoreDiscoveredServers())), startHost(t, c, leader)
	l := startLoad(t, []*host{h})
	l.progress(t, h)
	must(count(t.Context(), db, "p", "n"))

	// The one that is left has all the data, and goes on taking itself for the leader.
	c.Stop((leader + 1) % 3)
	c.Stop((leader + 2) % 3)
	wantUnavailable(t, db)
	check(t, c.Restart(t.Context(), (leader+1)%3))
	l.progress(t, h)
	l.verify(t, h)
}
