package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	mathrand "math/rand/v2"
	"sync"
	"time"

	"github.com/cordon/cordon"
)

// A meter counts what a host's plugins use, and adds that to the fleet's ledgers.
type meter struct {
	fleet    *Fleet
	writer   string
	accounts sync.Map // of *account, by plugin

	turn   bell // holds a ring while nobody is flushing
	ledger int
	// batch numbers pending, which is sent unchanged until it is known to be in the ledger.
	batch   int64
	pending map[string]usageReport
}

// An account is what a plugin has used since the last batch.
type account struct {
	mu   sync.Mutex
	used *usageReport
}

func newMeter(f *Fleet) *meter {
	m := &meter{fleet: f, writer: rand.Text()[:12], turn: newBell(), ledger: mathrand.IntN(ledgers)}
	m.turn.ring()
	return m
}

// open has a plugin counted from now on.
func (m *meter) open(plugin string) { m.accounts.LoadOrStore(plugin, new(account)) }

// count is the server's observer. It counts as [cordon.PluginUsage] does.
func (m *meter) count(_ context.Context, call cordon.CallInfo, r cordon.CallReport) {
	entry, ours := m.accounts.Load(call.Plugin)
	if !ours || cordon.CodeOf(r.Err) == cordon.ErrServerUnknown && r.Refused {
		return
	}
	u := usageReport{Fuel: r.Usage.Fuel, HostCalls: r.Usage.HostCalls, Allocated: r.Usage.Allocated, Output: r.Usage.Output}
	if !call.Lifecycle {
		codes := &u.Refusals
		if !r.Refused {
			codes, u.Calls, u.Busy = &u.Failures, 1, r.Elapsed-r.Waited
		}
		if r.Err != nil {
			*codes = map[cordon.Code]int64{cordon.CodeOf(r.Err): 1}
		}
	}
	a := entry.(*account)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.used == nil {
		a.used = new(usageReport)
	}
	a.used.add(u)
}

// drain empties the accounts.
func (m *meter) drain() map[string]usageReport {
	all := map[string]usageReport{}
	for plugin, entry := range m.accounts.Range {
		a := entry.(*account)
		a.mu.Lock()
		if a.used != nil {
			all[plugin.(string)], a.used = *a.used, nil
		}
		a.mu.Unlock()
	}
	return all
}

// flush adds all that has been counted so far to a ledger.
func (m *meter) flush(ctx context.Context) error {
	select {
	case <-m.turn:
		defer m.turn.ring()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := m.send(ctx); err != nil {
		return err
	}
	m.batch, m.pending = m.batch+1, m.drain()
	return m.send(ctx)
}

func (m *meter) send(ctx context.Context) error {
	if len(m.pending) == 0 {
		return nil
	}
	err := m.fleet.enter(ctx, m.ledger, mark{m.writer, m.batch}, m.pending)
	if err == nil {
		m.pending = nil
	} else if errors.Is(err, errDamaged) || errors.Is(err, errTooLarge) {
		m.ledger = (m.ledger + 1) % ledgers
	}
	return err
}

func (m *Member) keepMetering(ctx context.Context) {
	for sleep(ctx, m.pulse()) {
		m.note(ctx, "recording usage", m.meter.flush(ctx))
	}
	_ = m.meter.flushBriefly(m.delivering) // Shutdown tries again, once the calls have ended
}

// flushBriefly is for a host that is leaving, and so does not wait long for NATS.
func (m *meter) flushBriefly(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	return m.flush(ctx)
}
