package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cordon/cordon"
)

// A Member is one host's place in a fleet: a server that runs what the fleet wants, reports what it runs, and hears the fleet's events.
type Member struct {
	fleet   *Fleet
	id      hostID
	config  joinConfig
	server  *cordon.Server
	plugins *pluginTable
	meter   *meter

	hostTimeout  atomic.Int64 // the fleet's, as a duration
	missedEvents atomic.Int64
	changed      bell // asks for a report

	// The loops take no more work once leave is called, and drop what they have at abandon.
	leave, abandon context.CancelFunc
	delivering     context.Context
	loops          sync.WaitGroup
	left           chan struct{}

	following, synced, reported, listening milestone

	mu       sync.Mutex
	troubles map[string]error // by activity
}

// A milestone is reached once.
type milestone struct {
	done  <-chan struct{}
	reach context.CancelFunc
}

func newMilestone() milestone {
	ctx, reach := context.WithCancel(context.Background())
	return milestone{ctx.Done(), reach}
}

func (m milestone) reached() bool {
	select {
	case <-m.done:
		return true
	default:
		return false
	}
}

func (m milestone) await(ctx context.Context) bool {
	select {
	case <-m.done:
		return true
	case <-ctx.Done():
		return false
	}
}

// A JoinOption configures [Fleet.Join].
type JoinOption struct{ apply func(*joinConfig) }

type joinConfig struct {
	server     []cordon.ServerOption
	install    []cordon.InstallOption
	unsigned   bool
	spareDir   string
	log        *slog.Logger
	attempts   int
	retryDelay time.Duration
}

// WithServerOptions passes options to [cordon.NewServer].
func WithServerOptions(opts ...cordon.ServerOption) JoinOption {
	return JoinOption{func(c *joinConfig) { c.server = append(c.server, opts...) }}
}

// WithInstallOptions passes options to [cordon.Server.Follow], for each of the fleet's plugins.
func WithInstallOptions(opts ...cordon.InstallOption) JoinOption {
	return JoinOption{func(c *joinConfig) { c.install = append(c.install, opts...) }}
}

// AllowUnsigned lets a host that has no trusted keys run the fleet's packages. Whoever can
// write to the fleet's buckets can then run code of their own on it, within its policy.
func AllowUnsigned() JoinOption { return JoinOption{func(c *joinConfig) { c.unsigned = true }} }

// WithLogger says where a member tells of trouble with NATS, and of events that failed. The default is [slog.Default].
func WithLogger(log *slog.Logger) JoinOption {
	return JoinOption{func(c *joinConfig) { c.log = log }}
}

// WithEventRetries says how often an event of [Enqueue] is tried, by all hosts together, before this
// host sets it aside. The delay doubles after each failure, up to a minute. The defaults are 10 and 1 s.
func WithEventRetries(attempts int, delay time.Duration) JoinOption {
	return JoinOption{func(c *joinConfig) { c.attempts, c.retryDelay = attempts, delay }}
}

// Join makes a server, as [cordon.NewServer] does, and has it follow the fleet until [Member.Shutdown].
// It does not wait for NATS, or for the fleet to be created: see [Member.Ready].
//
// The name is for people, and need not be unique. No plugin gets more than the policy, whatever its
// terms say. The host must have [cordon.WithTrustedKeys], but see [AllowUnsigned].
func (f *Fleet) Join(name string, host *cordon.Host, policy cordon.Policy, opts ...JoinOption) (*Member, error) {
	c := joinConfig{log: slog.Default(), attempts: 10, retryDelay: time.Second}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&c)
		}
	}
	switch err := checkName("host", name); {
	case err != nil:
		return nil, err
	case !f.nc.Opts.AllowReconnect || f.nc.Opts.MaxReconnect >= 0:
		return nil, errorf(ErrInvalid, "the connection would give up after an outage; make it with fleet.Connect, or with nats.MaxReconnects(-1)")
	case host == nil:
		return nil, errorf(ErrInvalid, "the host is nil; make one with cordon.NewHost")
	case !host.NeedsSignature() && !c.unsigned:
		return nil, errorf(ErrInvalid, "the host has no trusted keys; make it with cordon.WithTrustedKeys, or join with fleet.AllowUnsigned")
	case c.log == nil:
		return nil, errorf(ErrInvalid, "the logger is nil; for none, use slog.DiscardHandler")
	case c.attempts < 1 || c.retryDelay <= 0:
		return nil, errorf(ErrInvalid, "WithEventRetries needs at least 1 attempt and a delay, not %d and %v", c.attempts, c.retryDelay)
	}
	if c.spareDir != "" {
		if err := os.MkdirAll(c.spareDir, 0o700); err != nil {
			return nil, fmt.Errorf("making the directory for spares: %w", err)
		}
	}
	c.log = c.log.With("fleet", f.name, "host", name)
	m := &Member{
		fleet: f, id: hostID{name, rand.Text()[:12]}, config: c, meter: newMeter(f), changed: newBell(), left: make(chan struct{}),
		following: newMilestone(), synced: newMilestone(), reported: newMilestone(), listening: newMilestone(), troubles: map[string]error{},
	}
	m.hostTimeout.Store(int64(defaultHostTimeout))
	m.plugins = &pluginTable{byName: map[string]*plugin{}, changed: m.changed}
	var err error
	m.server, err = cordon.NewServer(host, policy, append(c.server, cordon.WithObserver(cordon.Observer{Notice: m.plugins.notice, CallEnd: m.meter.count}))...)
	if err != nil {
		return nil, err
	}
	if err := m.start(); err != nil {
		return nil, errors.Join(err, m.Shutdown(context.Background()))
	}
	return m, nil
}

func (m *Member) start() error {
	var ctx context.Context
	m.delivering, m.abandon = context.WithCancel(context.Background())
	ctx, m.leave = context.WithCancel(m.delivering)
	failed := make(chan error, 1)
	m.loops.Go(func() {
		// A server that is shut down directly takes the member with it.
		defer m.leave()
		failed <- m.server.Follow(ctx, &source{member: m}, m.config.install...)
	})
	go func() {
		<-ctx.Done()
		m.loops.Wait()
		close(m.left)
	}()
	m.loops.Go(func() { m.keepReporting(ctx) })
	m.loops.Go(func() { m.keepMetering(ctx) })
	if len(m.fleet.topics) == 0 {
		m.listening.reach()
	} else {
		m.loops.Go(func() { m.hearBroadcasts(ctx) })
	}
	for _, t := range m.fleet.topics {
		m.loops.Go(func() { m.workQueue(ctx, t) })
	}
	select {
	case <-m.following.done:
		return nil
	case err := <-failed:
		return err
	}
}

// Server returns the server, to call the plugins. Do not install or configure the fleet's plugins on it.
func (m *Member) Server() *cordon.Server { return m.server }

// Ready waits until the host has installed or refused what the fleet wanted as it joined,
// shows in [Fleet.Status], and will hear each event that is published from then on. Spares run before that.
func (m *Member) Ready(ctx context.Context) error {
	for _, step := range []milestone{m.synced, m.reported, m.listening} {
		if step.reached() {
			continue
		}
		select {
		case <-step.done:
		case <-m.left:
			return errors.New("the host has left the fleet; join again")
		case <-ctx.Done():
			m.mu.Lock()
			defer m.mu.Unlock()
			for activity, err := range m.troubles {
				return fmt.Errorf("%w while %s: %w", context.Cause(ctx), activity, err)
			}
			return context.Cause(ctx)
		}
	}
	return nil
}

// Shutdown lets the events in hand finish, withdraws the host's report, shuts the server down, and records its last usage.
// If ctx ends first, it interrupts them, as [cordon.Server.Shutdown] does. The host and the connection stay open.
func (m *Member) Shutdown(ctx context.Context) error {
	defer m.abandon()
	m.leave()
	select {
	case <-m.left:
	case <-ctx.Done():
		m.abandon()
	}
	err := m.server.Shutdown(ctx)
	if cause := m.meter.flushBriefly(context.WithoutCancel(ctx)); cause != nil {
		m.config.log.Warn("fleet: this host's latest usage may not have been recorded", "error", reasonOf(cause))
	}
	return err
}

// pulse is how often the host reports, and looks for a change that it was not told of.
func (m *Member) pulse() time.Duration { return time.Duration(m.hostTimeout.Load()) / 5 }

// pause is how long a loop rests after a failure.
func (m *Member) pause() time.Duration { return min(m.pulse(), time.Second) }

// note records how an activity goes, and logs when it begins or ceases to fail.
func (m *Member) note(ctx context.Context, activity string, err error) {
	if ctx.Err() != nil {
		return
	}
	m.mu.Lock()
	before := m.troubles[activity]
	if m.troubles[activity] = err; err == nil {
		delete(m.troubles, activity)
	}
	m.mu.Unlock()
	switch {
	case err != nil && (before == nil || errors.Is(before, errAway) != errors.Is(err, errAway)):
		m.config.log.Warn("fleet: "+activity+" fails, and will be tried again", "error", reasonOf(err))
	case err == nil && before != nil:
		m.config.log.Info("fleet: " + activity + " works again")
	}
}
